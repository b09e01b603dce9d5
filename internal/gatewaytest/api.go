package gatewaytest

import (
	"io"
	"net/http"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/api"
)

// API makes a request with a key to a path under /api/v1, and returns the answer's status and body.
func (g *Gateway) API(key, method, path string, body JSON) (int, JSON) {
	g.t.Helper()
	req, err := http.NewRequestWithContext(g.t.Context(), method, g.URL+api.Prefix+path, strings.NewReader(string(body)))
	if err != nil {
		g.t.Fatal(err)
	}
	client := g.HTTPClient(key)
	req.Close = true
	resp, err := client.Do(req)
	if err != nil {
		g.t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		g.t.Fatal(err)
	}
	return resp.StatusCode, JSON(strings.TrimSpace(string(answer)))
}

// Records returns the audit records that `audit export` prints with the given flags.
func (g *Gateway) Records(flags ...string) (records []JSON) {
	g.t.Helper()
	for line := range strings.Lines(g.Run(append([]string{"audit", "export"}, flags...)...)) {
		records = append(records, JSON(strings.TrimSpace(line)))
	}
	return records
}
