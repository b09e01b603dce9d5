package endpoint

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// The moment between a drain and the closing of the listener is too short to hit from outside.
func TestAStreamThatADrainCatchesOnItsWayIsEmptyAndNotRefused(t *testing.T) {
	w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/mcp", nil)
	r.Header.Set("Accept", "text/event-stream")
	v := visit{Endpoint: new(Endpoint), w: w, r: r}
	v.routed(new(wire.Message), false, context.Canceled)
	if w.Code != http.StatusOK || w.Header().Get("Content-Type") != "text/event-stream" || w.Body.Len() > 0 {
		t.Errorf("got %d, %v and %q", w.Code, w.Header(), w.Body)
	}
}
