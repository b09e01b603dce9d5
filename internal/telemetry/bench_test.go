package telemetry_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// BenchmarkScrape has every server called once.
func BenchmarkScrape(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n, " servers"), func(b *testing.B) {
			entry, servers := script.Start(b, mcptest.ModernHTTP), Servers{}
			for i := range n {
				servers[fmt.Sprint("s", i)] = entry
			}
			g := gatewaytest.Start(b, servers.YAML())
			p, client := g.Peer(Client{}, ""), g.HTTPClient(g.Admin)
			for name := range servers {
				p.Call("tools/call", gatewaytest.JSONf(`{"name":"ext_%s_run"}`, name))
			}
			b.ReportAllocs()
			for b.Loop() {
				resp, err := client.Get(g.URL + "/metrics")
				if err != nil || resp.StatusCode != http.StatusOK {
					b.Fatal(resp, err)
				}
				size, _ := io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
				b.ReportMetric(float64(size), "B/scrape")
			}
		})
	}
}
