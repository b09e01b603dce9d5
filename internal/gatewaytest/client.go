package gatewaytest

import (
	"cmp"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Client says how to connect. The zero value is a modern client of /mcp with the first key.
type Client struct {
	Version string // a protocol revision
	Path    string
	Key     string
	Options *mcp.ClientOptions
}

// Connect returns a session of the SDK's client, which lasts until the test ends.
func (g *Gateway) Connect(c Client) *mcp.ClientSession {
	g.t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: g.URL + cmp.Or(c.Path, "/mcp"), HTTPClient: g.HTTPClient(cmp.Or(c.Key, g.Key))}
	return c.connect(g.t, transport)
}

func (c Client) connect(t testing.TB, transport mcp.Transport) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1.0.0"}, c.Options)
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: c.Version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

// HTTPClient returns a client that sends a key.
func (g *Gateway) HTTPClient(key string) *http.Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	g.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: bearer{key, transport}}
}

type bearer struct {
	key  string
	next http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.key)
	return b.next.RoundTrip(r)
}
