package audit

// The stored format. Every later release must read it.
//
// The body of a journal row or of a block is a series of entries:
//
//	entry  = id:number workspace:text head:text ending:text
//	head   = time:number action:text caller:text key:text server:text tool:text decision:text
//	         target:text rule:text approver:text request_bytes:number arguments:text
//	ending = outcome:text detail:text duration:number response_bytes:number
//	number = the 64 bits of an integer, as an unsigned varint of encoding/binary
//	text   = length:number bytes
//
// Time and duration are in nanoseconds, time since 1970. A head or an ending may
// grow at its end, where a missing field reads as zero. Arguments are sealed by
// the vault, bound to "audit:" and the workspace. While the outcome is "running",
// the detail is the name of the writer whose call it is.
//
// In the journal, an entry with ID 0 is a new record, and takes its row's next
// ID. Any other has no head, and replaces the ending of the record with that ID.
// In a block, entries are whole records in order of ID, with an empty workspace.
//
// A posting is a bitmap in the portable Roaring format. Bit n stands for the ID
// chunk*65536 + n. Every record in a block is posted under the term "*", and
// under field=value for each other one of termPrefixes whose value is not empty.
// The outcome "unknown" is posted as "running". In a term's summary, a bit is set
// for each term that shared a record with it: the term's CRC-32 modulo 8192.

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"time"
	"unicode/utf8"
)

const maxText = 2 << 10 // bytes in a text field

var errDamaged = errors.New("the audit log is damaged")

// An entry is a record, still encoded.
type entry struct {
	id                      int64
	workspace, head, ending string
}

func appendNumber(b []byte, n int64) []byte { return binary.AppendUvarint(b, uint64(n)) }

func appendText[Text string | []byte](b []byte, text Text) []byte {
	return append(appendNumber(b, int64(len(text))), text...)
}

func appendEntry[Text string | []byte](b []byte, id int64, workspace string, head, ending Text) []byte {
	return appendText(appendText(appendText(appendNumber(b, id), workspace), head), ending)
}

func appendHead(b []byte, r *Record, at time.Time, sealedArguments string) []byte {
	b = appendNumber(b, nanoseconds(at))
	for _, text := range [...]string{r.Action, r.Caller, r.Key, r.Server, r.Tool, r.Decision, r.Target, r.Rule, r.Approver} {
		b = appendText(b, clean(text))
	}
	return appendText(appendNumber(b, int64(r.RequestBytes)), sealedArguments)
}

func appendEnding(b []byte, o Outcome, detail string, took time.Duration, responseBytes int) []byte {
	b = appendText(appendText(b, clean(string(o))), clean(detail))
	return appendNumber(appendNumber(b, int64(took)), int64(responseBytes))
}

// clean returns valid UTF-8 without NUL, of at most maxText bytes.
func clean(text string) string {
	if len(text) <= maxText && utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return text
	}
	text = strings.ReplaceAll(strings.ToValidUTF8(text[:min(len(text), 2*maxText)], "\uFFFD"), "\x00", "\uFFFD")
	if len(text) > maxText {
		text = strings.ToValidUTF8(text[:maxText-len("…")], "") + "…"
	}
	return text
}

// nanoseconds is UnixNano, but stops at the ends of its range.
func nanoseconds(t time.Time) int64 {
	if seconds := t.Unix(); seconds <= math.MinInt64/int64(time.Second) {
		return math.MinInt64
	} else if seconds >= math.MaxInt64/int64(time.Second) {
		return math.MaxInt64
	}
	return t.UnixNano()
}

// A decoder reads numbers and texts, which are zero after the end.
type decoder struct {
	rest  string
	short bool // something was cut off
}

func (d *decoder) number() int64 {
	var n uint64
	for i := range min(len(d.rest), binary.MaxVarintLen64) {
		n |= uint64(d.rest[i]&0x7f) << (7 * i)
		if d.rest[i] < 0x80 {
			d.rest = d.rest[i+1:]
			return int64(n)
		}
	}
	*d = decoder{short: true}
	return 0
}

func (d *decoder) text() (text string) {
	n := uint64(d.number())
	if n > uint64(len(d.rest)) {
		*d = decoder{short: true}
		return ""
	}
	text, d.rest = d.rest[:n], d.rest[n:]
	return text
}

// decodeEntries appends the entries of a body to a list.
func decodeEntries(list []entry, body string) ([]entry, error) {
	d := decoder{rest: body}
	for d.rest != "" {
		list = append(list, entry{d.number(), d.text(), d.text(), d.text()})
	}
	if d.short {
		return nil, errDamaged
	}
	return list, nil
}

// indexed returns the part of the entry that searches look at.
func (e entry) indexed() (at int64, t terms) {
	head, ending := decoder{rest: e.head}, decoder{rest: e.ending}
	at = head.number()
	action, caller, key, server, tool, decision := head.text(), head.text(), head.text(), head.text(), head.text(), head.text()
	head.text() // the target is not indexed
	rule, approver := head.text(), head.text()
	return at, terms{everyRecord, action, caller, key, server, tool, decision, outcomeValue(Outcome(ending.text())), rule, approver}
}

// decode returns the record as it is stored, and its sealed arguments.
func (e entry) decode() (*Record, string) {
	head, ending := decoder{rest: e.head}, decoder{rest: e.ending}
	return &Record{
		ID: e.id, Time: time.Unix(0, head.number()).UTC(),
		Action: head.text(), Caller: head.text(), Key: head.text(), Server: head.text(), Tool: head.text(), Decision: head.text(),
		Target: head.text(), Rule: head.text(), Approver: head.text(), RequestBytes: int(head.number()),
		Outcome: Outcome(ending.text()), Detail: ending.text(),
		DurationMS: float64(ending.number()) / float64(time.Millisecond), ResponseBytes: int(ending.number()),
	}, head.text()
}
