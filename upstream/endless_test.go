package upstream_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// reporter is a modern server that needs no socket, and so suits a fake clock.
// It reports a call's progress once a minute, and never answers.
type reporter struct{}

func (reporter) RoundTrip(r *http.Request) (*http.Response, error) {
	var request struct {
		ID     int
		Method string
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	body, w := io.Pipe()
	go func() {
		defer w.Close()
		if request.Method == "server/discover" {
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"result":{"supportedVersions":["2026-07-28"],"capabilities":{}}}`, request.ID)
			return
		}
		for {
			fmt.Fprintf(w, `data: {"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%d}}`+"\n\n", request.ID)
			select {
			case <-time.After(time.Minute):
			case <-r.Context().Done():
				return
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: body}, err
}

func TestProgressCannotKeepACallAliveForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := upstream.Open(upstream.Server{URL: "https://server.invalid"}, &upstream.Options{Client: &http.Client{Transport: reporter{}}})
		defer conn.Close()
		began := time.Now()
		_, err := conn.Call(t.Context(), &upstream.Request{Method: "tools/call"})
		f, _ := errors.AsType[*failure.Failure](err)
		if f == nil || f.Reason != failure.Timeout || !strings.Contains(f.Detail, "progress but no answer") {
			t.Errorf("got %v", err)
		}
		if took := time.Since(began); took < 1000*time.Minute || took > 1010*time.Minute {
			t.Errorf("it lasted %v", took)
		}
	})
}
