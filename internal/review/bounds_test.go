package review_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/review"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// The fleet paces fetches, so this goes to the pins directly.
func TestAServerThatChangesWithoutEndFillsNeitherPinsNorLog(t *testing.T) {
	for name, subject := range map[string]review.Subject{
		"held": {}, "accepted": {Accept: true}, "held for one caller": {Caller: "ada"}, "accepted for one caller": {Accept: true, Caller: "ada"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := store.Open(t.Context(), t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			pins := review.Pins{Workspace: "default", Store: s, Audit: audit.Open(s, slog.Default())}
			defer pins.Audit.Close()
			for i := range 70 {
				var o catalog.Offer
				description := "small"
				if i >= 64 {
					description = strings.Repeat("x", 1<<20)
				}
				o.Lists[wire.Tools] = []json.RawMessage{[]byte(tool(fmt.Sprint("t", i), description)), []byte(tool("same", fmt.Sprint(i)))}
				if _, _, err := pins.Screen(t.Context(), subject, o); err != nil {
					t.Fatal(err)
				}
			}
			if stored, err := s.Pins(t.Context(), store.PinsKey{Workspace: "default"}); err != nil || len(stored) > 5<<20 {
				t.Errorf("%d bytes of pins, %v", len(stored), err)
			}
			records, _, err := pins.Audit.Search(t.Context(), "default", audit.Filter{}, 0, 100)
			if err != nil || len(records) != 60 {
				t.Fatalf("%d records, %v", len(records), err)
			}
			wantText(t, records[0].Detail, "no more of its changes are recorded until")
		})
	}
}
