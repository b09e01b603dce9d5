package audit

import (
	"encoding/csv"
	"errors"
	"iter"
	"reflect"
	"strings"
	"testing"
)

func sequence(last error, records ...*Record) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for _, r := range records {
			if !yield(r, nil) {
				return
			}
		}
		yield(nil, last)
	}
}

func TestCSVCellsNeverRunAsFormulas(t *testing.T) {
	for given, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\tx": "'\tx", "\rx": "'\rx", "  =1": "'  =1", "＝1": "'＝1",
		"a=1": "a=1", "a,\"b\"\n=1": "a,\"b\"\n=1", "": "",
	} {
		var out strings.Builder
		must(t, WriteCSV(&out, sequence(nil, &Record{Tool: given, Detail: given})))
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		must(t, err)
		if len(rows) != 2 || len(rows[0]) != reflect.TypeFor[Record]().NumField() {
			t.Fatalf("rows: %q", rows)
		}
		for i, column := range rows[0] {
			if (column == "tool" || column == "detail") && rows[1][i] != want {
				t.Errorf("%s %q is written as %q, want %q", column, given, rows[1][i], want)
			}
		}
	}
}

func TestJSONLinesHasOneLinePerRecordAndReportsABreak(t *testing.T) {
	var out strings.Builder
	r := &Record{ID: 7, Time: epoch, Action: "tools/call", Tool: "a\nb", DurationMS: 1.5, Arguments: []byte("{\n\"n\": 1e400}")}
	err := WriteJSONLines(&out, sequence(errDamaged, r, nil, r))
	want := `{"id":7,"time":"2026-01-01T00:00:00Z","action":"tools/call","tool":"a\nb","duration_ms":1.5,"arguments":{"n":1e400}}` + "\n"
	if out.String() != want+want || !errors.Is(err, errDamaged) {
		t.Errorf("wrote %s and returned %v", &out, err)
	}
}
