package egress_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/egress"
)

func TestRebindingHasNoWindow(t *testing.T) {
	n := newNet(t)
	n.setRecords("example.com", "8.8.8.8")
	n.serve("8.8.8.8:80", hello)
	client := n.guard().Client()
	wantBody(t, client, "http://example.com", "HTTP/1.1 example.com")

	n.setRecords("example.com", "127.0.0.1")
	wantBody(t, client, "http://example.com", "HTTP/1.1 example.com") // on the checked connection
	n.wantLookups(1)

	client.CloseIdleConnections()
	_, err := get(t.Context(), client, "http://example.com")
	wantBlocked(t, err, "loopback", "example.com:80")
	n.wantDialed("8.8.8.8:80")
}

func TestOnePrivateRecordCondemnsAName(t *testing.T) {
	n := newNet(t)
	n.setRecords("example.com", append(strings.Fields(strings.Repeat("8.8.8.8 ", 20)), "fd00::1")...)
	_, err := get(t.Context(), n.guard().Client(), "https://example.com")
	wantBlocked(t, err, "fd00::1", "example.com:443")
	n.wantDialed()
}

func TestHTTP2WithAPrivateCA(t *testing.T) {
	n := newNet(t)
	n.setRecords("example.com", "8.8.8.8")
	n.setRecords("example.org", "8.8.8.8")
	n.serveTLS("8.8.8.8:443", hello)
	g := n.guard()
	client := g.Client()
	for range 2 {
		wantBody(t, client, "https://example.com", "HTTP/2.0 example.com", "Authorization", "Bearer key")
	}
	n.wantDialed("8.8.8.8:443")

	if _, err := get(t.Context(), client, "https://example.org"); !errors.As(err, new(*tls.CertificateVerificationError)) {
		t.Errorf("with a certificate for another name: %v", err)
	}
	g.RootCAs = nil
	if _, err := get(t.Context(), g.Client(), "https://example.com"); !errors.As(err, new(*tls.CertificateVerificationError)) {
		t.Errorf("without the CA: %v", err)
	}
}

func TestHTTPSOnlyOutranksAllow(t *testing.T) {
	n := newNet(t)
	g := n.guard("10.0.0.5")
	g.HTTPSOnly = true
	wantBlocked(t, g.CheckURL(t.Context(), "http://10.0.0.5"), "use https", "")
	if err := g.CheckURL(t.Context(), "https://10.0.0.5"); err != nil {
		t.Error(err)
	}

	body := &closeRecorder{Reader: strings.NewReader("{}")}
	resp, err := g.Client().Transport.RoundTrip(httptest.NewRequest(http.MethodPost, "http://10.0.0.5", body))
	if err == nil {
		resp.Body.Close()
	}
	wantBlocked(t, err, "use https", "")
	if !body.closed {
		t.Error("RoundTrip left the refused request's body open")
	}
	n.wantDialed()
}

type closeRecorder struct {
	io.Reader
	closed bool
}

func (c *closeRecorder) Close() error {
	c.closed = true
	return nil
}

func TestCredentialsNeedHTTPSOrAnAllowedPrivateAddress(t *testing.T) {
	for name, send := range map[string]func(*http.Client, string) (string, error){
		"authorization": func(c *http.Client, host string) (string, error) {
			return get(t.Context(), c, "http://"+host, "authorization", "Bearer key")
		},
		"cookie": func(c *http.Client, host string) (string, error) {
			return get(t.Context(), c, "http://"+host, "Cookie", "k=v")
		},
		"userinfo": func(c *http.Client, host string) (string, error) {
			return get(t.Context(), c, "http://user:key@"+host)
		},
		"context": func(c *http.Client, host string) (string, error) {
			return get(egress.Confidential(t.Context()), c, "http://"+host)
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNet(t)
			n.setRecords("example.com", "8.8.8.8")
			n.serve("8.8.8.8:80", hello)
			n.serve("10.0.0.5:80", hello)
			client := n.guard("example.com", "8.8.8.8", "10.0.0.5").Client()

			wantBody(t, client, "http://example.com", "HTTP/1.1 example.com") // leaves a pooled connection
			for _, host := range []string{"example.com", "8.8.8.8"} {
				_, err := send(client, host)
				wantBlocked(t, err, "use https", "")
			}
			_, err := send(client, "10.0.0.6")
			wantBlocked(t, err, "private", "10.0.0.6:80")
			if _, err := send(client, "10.0.0.5"); err != nil {
				t.Error(err)
			}
			n.wantDialed("8.8.8.8:80", "10.0.0.5:80")
		})
	}
}

func TestClientIgnoresLaterChangesToTheGuard(t *testing.T) {
	g := newNet(t).guard("10.0.0.5")
	client := g.Client()
	g.Allow[0] = egress.MustParseAllow("10.0.0.6")
	_, err := get(t.Context(), client, "http://10.0.0.6")
	wantBlocked(t, err, "private", "10.0.0.6:80")
}

func TestFailuresBeforeSendingAreDialErrors(t *testing.T) {
	n := newNet(t)
	n.setRecords("empty.example.com")
	rude := httptest.NewUnstartedServer(nil)
	rude.Config.ConnState = func(conn net.Conn, _ http.ConnState) { conn.Close() }
	rude.Start()
	n.route("8.8.4.4:443", rude)
	for url, text := range map[string]string{
		"https://8.8.8.8":             errNoRoute.Error(),
		"https://8.8.4.4":             "TLS handshake",
		"https://empty.example.com":   "no such host",
		"https://unknown.example.com": "no such host",
	} {
		_, err := get(t.Context(), n.guard().Client(), url)
		wantOp(t, err, "dial", text)
		if isDNS := errors.As(err, new(*net.DNSError)); isDNS != (text == "no such host") {
			t.Errorf("%v: is a DNSError: %t", err, isDNS)
		}
	}
	_, err := n.guard().DialContext(t.Context(), "udp", "8.8.8.8:53")
	wantOp(t, err, "dial", "unknown network udp")
}

func TestResponseHeadersAreBounded(t *testing.T) {
	n := newNet(t)
	n.serve("8.8.8.8:80", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Padding", strings.Repeat("x", 300<<10))
	})
	if _, err := get(t.Context(), n.guard().Client(), "http://8.8.8.8"); err == nil || !strings.Contains(err.Error(), "headers exceeded") {
		t.Errorf("got %v, want the headers refused", err)
	}
}

func TestOfficialSDKWorksThroughTheClient(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "greet"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello"}}}, nil, nil
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer web.Close()
	connect := func(g egress.Guard) (*mcp.ClientSession, error) {
		transport := &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: g.Client()}
		return mcp.NewClient(&mcp.Implementation{Name: "client"}, nil).Connect(t.Context(), transport, nil)
	}

	if _, err := connect(egress.Guard{}); err == nil || !strings.Contains(err.Error(), "loopback") {
		t.Errorf("without an allow entry: %v", err)
	}
	session, err := connect(egress.Guard{Allow: []egress.Allow{egress.MustParseAllow(web.Listener.Addr().String())}})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "greet"})
	if err != nil || result.Content[0].(*mcp.TextContent).Text != "hello" {
		t.Errorf("CallTool = %v, %v", result, err)
	}
}
