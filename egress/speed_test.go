package egress

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestPooledRequestsAllocateNothingInTheGuard(t *testing.T) {
	tr := Guard{Proxy: http.ProxyURL(nil)}.Client().Transport.(*transport)
	for _, url := range []string{"https://example.com/mcp", "http://localhost:3000/mcp", "http://10.0.0.5/mcp", "https://[fd00::1]:8443/mcp"} {
		req := httptest.NewRequest(http.MethodPost, url, nil)
		req.Header.Set("Authorization", "Bearer key")
		allocs := testing.AllocsPerRun(10, func() {
			key, err := tr.route(req)
			if err != nil {
				t.Fatal(err)
			}
			tr.pool(key)
		})
		if allocs != 0 {
			t.Errorf("%s: %v allocations", url, allocs)
		}
	}
}

// BenchmarkRoundTrip compares the guard's transport with a plain one, on a
// pooled loopback connection.
func BenchmarkRoundTrip(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	req, err := http.NewRequestWithContext(b.Context(), http.MethodGet, server.URL, nil)
	if err != nil {
		b.Fatal(err)
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("Authorization", "Bearer key")
	allow, _ := AllowLiteral(req.URL)
	guarded := Guard{Allow: []Allow{allow}}.Client().Transport.(*transport)

	over := func(rt http.RoundTripper) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				resp, err := rt.RoundTrip(req)
				if err != nil {
					b.Fatal(err)
				}
				resp.Body.Close()
			}
		}
	}
	b.Run("plain", over(&http.Transport{}))
	b.Run("guarded", over(guarded))
	b.Run("checks-alone", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			key, _ := guarded.route(req)
			guarded.pool(key)
		}
	})
}
