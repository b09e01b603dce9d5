package endpoint

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
)

// admission returns what the budget does for a small call on a connection that has been used.
func admission(t testing.TB) func() {
	var memory budget.Budget
	memory.SetLimit(1 << 30)
	share, c := memory.NewShare(), &conn{lobby: new(lobby)}
	r := httptest.NewRequestWithContext(context.WithValue(t.Context(), connKey{}, c), http.MethodPost, "/mcp", nil)
	return func() {
		var ticket Ticket
		defer ticket.Close()
		c.owe(500)
		if err := ticket.Admit(r, &share, budget.Traffic, 0); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAdmissionAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(100, admission(t)); n != 0 {
		t.Errorf("it allocates %v times", n)
	}
}

func BenchmarkAdmission(b *testing.B) {
	for admit := admission(b); b.Loop(); {
		admit()
	}
}
