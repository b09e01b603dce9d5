package audit

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
)

// These bytes are in people's stores. They never change.
const (
	storedHead   = "\x01\x01a\x01c\x01k\x01s\x01t\x01d\x01g\x01r\x01p\xac\x02\x00"
	storedEnding = "\x02ok\x01e\xc0\x84\x3d\x05"
	storedBitmap = "\x3a\x30\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x10\x00\x00\x00\x07\x00" // of 7 alone
)

func TestTheStoredFormatIsStillRead(t *testing.T) {
	storetest.Each(t, func(t *testing.T, at store.Place) {
		l, db := open(t, at), storetest.SQL(t, at)
		execute := func(query string, body string) {
			_, err := db.Exec(query, []byte(body))
			must(t, err)
		}
		execute(`UPDATE audit_journal SET last_id = 65543, body = $1`, "")
		execute(`INSERT INTO audit_blocks (workspace, first_id, last_id, earliest, latest, body) VALUES ('w', 65543, 65543, 1, 1, $1)`,
			"\x87\x80\x04\x00\x16"+storedHead+"\x0c\x07running\x01x\x00\x00")
		execute(`INSERT INTO audit_postings (workspace, term, chunk, bitmap) VALUES ('w', 'tool=t', 1, $1)`, storedBitmap)
		execute(`INSERT INTO audit_journal (last_id, body) VALUES (65544, $1)`, "\x87\x80\x04\x01w\x00\x09"+storedEnding+"\x00\x01w\x16"+storedHead+"\x09"+storedEnding)
		first := Record{
			ID: 65543, Time: time.Unix(0, 1), Workspace: "w", Action: "a", Caller: "c", Key: "k", Server: "s", Tool: "t", Decision: "d",
			Target: "g", Rule: "r", Approver: "p", RequestBytes: 300, Outcome: OK, Detail: "e", DurationMS: 1, ResponseBytes: 5,
		}
		second := first
		second.ID++
		if diff := cmp.Diff([]Record{first, second}, collect(t, l, "w", Filter{Tool: "t"})); diff != "" {
			t.Error(diff)
		}
	})
	if bit := summaryBit("123456789"); bit != 0xCBF43926%8192 {
		t.Errorf("summaryBit = %d", bit)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("\x00\x01w\x16" + storedHead + "\x09" + storedEnding + "\x01\x01w\x00\x09" + storedEnding)
	f.Add("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")
	f.Fuzz(func(t *testing.T, body string) {
		entries, err := decodeEntries(nil, body)
		if _, failed := replay([]store.JournalRow{{}, {LastID: 1 << 40, Body: body}}); (err == nil) != (failed == nil) {
			t.Fatalf("decodeEntries: %v, but replay: %v", err, failed)
		}
		var again []byte
		for _, e := range entries {
			r, _ := e.decode()
			if at, values := e.indexed(); at != r.Time.UnixNano() || values != (terms{everyRecord, r.Action, r.Caller, r.Key, r.Server, r.Tool, r.Decision, outcomeValue(r.Outcome), r.Rule, r.Approver}) {
				t.Fatalf("%+v is indexed as %q", r, values)
			}
			again = appendEntry(again, e.id, e.workspace, e.head, e.ending)
		}
		if second, err := decodeEntries(nil, string(again)); err != nil || !slices.Equal(entries, second) {
			t.Fatalf("%v became %v, %v", entries, second, err)
		}
	})
}
