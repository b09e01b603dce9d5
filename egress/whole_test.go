package egress_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestALargeBodyArrivesWholeAndNeverExceedsItsLength(t *testing.T) {
	text := strings.Repeat("0123456789", 30_000)
	eachWayToPost(t, func(t *testing.T, client *http.Client) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = w.Write(body)
		}))
		defer server.Close()
		for range 2 {
			if got, err := postText(t.Context(), client, server.URL, text); err != nil || got != text {
				t.Errorf("got %d bytes of %d: %v", len(got), len(text), err)
			}
		}

		// What follows the stated length would be read as another request.
		received := make(chan int64, 1)
		raw := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			conn, in, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			n, _ := io.Copy(io.Discard, in)
			received <- n
		}))
		defer raw.Close()
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, raw.URL, strings.NewReader(text))
		req.ContentLength /= 2
		if resp, err := client.Do(req); err == nil {
			resp.Body.Close()
			t.Error("a body longer than its length was accepted")
		}
		if n := <-received; n > req.ContentLength {
			t.Errorf("%d bytes were sent for a length of %d", n, req.ContentLength)
		}
	})
}
