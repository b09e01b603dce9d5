package audit

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// WriteJSONLines writes one JSON object per line. A nil record flushes.
func WriteJSONLines(w io.Writer, records iter.Seq2[*Record, error]) error {
	buffer := bufio.NewWriterSize(w, 32<<10)
	out := json.NewEncoder(buffer)
	out.SetEscapeHTML(false)
	return export(records, func(r *Record) error { return out.Encode(r) }, buffer.Flush)
}

// WriteCSV writes a header, and then one row per record. A nil record flushes.
func WriteCSV(w io.Writer, records iter.Seq2[*Record, error]) error {
	out := csv.NewWriter(bufio.NewWriterSize(w, 32<<10))
	row := strings.Fields(`id time workspace action caller key server tool target decision rule approver
		outcome detail duration_ms request_bytes response_bytes arguments`)
	if err := out.Write(row); err != nil {
		return err
	}
	return export(records, func(r *Record) error {
		row = append(row[:0], strconv.FormatInt(r.ID, 10), r.Time.Format(time.RFC3339Nano), r.Workspace, r.Action,
			r.Caller, r.Key, r.Server, r.Tool, r.Target, r.Decision, r.Rule, r.Approver, string(r.Outcome), r.Detail,
			strconv.FormatFloat(r.DurationMS, 'f', -1, 64), strconv.Itoa(r.RequestBytes), strconv.Itoa(r.ResponseBytes),
			string(r.Arguments))
		for i, cell := range row {
			row[i] = asText(cell)
		}
		return out.Write(row)
	}, func() error {
		out.Flush()
		return out.Error()
	})
}

func export(records iter.Seq2[*Record, error], write func(*Record) error, flush func() error) error {
	for r, err := range records {
		switch {
		case err != nil:
			return errors.Join(err, flush())
		case r == nil:
			err = flush()
		default:
			err = write(r)
		}
		if err != nil {
			return err
		}
	}
	return flush()
}

// asText puts an apostrophe before a cell that a spreadsheet would run as a formula.
func asText(cell string) string {
	for _, first := range cell {
		if strings.ContainsRune("=+-@\t\r\n＝＋－＠", first) {
			return "'" + cell
		}
		if !unicode.IsSpace(first) {
			break
		}
	}
	return cell
}
