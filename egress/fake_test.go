package egress_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
)

// TestMain cuts the tests off from the machine's DNS.
func TestMain(m *testing.M) {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("tests use no DNS")
	}}
	m.Run()
}

var errNoRoute = errors.New("nothing listens there")

// A fakeNet is a resolver and a recording dialer. The only sockets that it
// opens lead to the loopback servers of the test.
type fakeNet struct {
	t *testing.T

	mu      sync.Mutex
	records map[string][]netip.Addr
	routes  map[string]string // from a pretended address to a loopback one
	roots   *x509.CertPool
	lookups int
	dialed  []string
}

func newNet(t *testing.T) *fakeNet {
	return &fakeNet{t: t, records: map[string][]netip.Addr{}, routes: map[string]string{}, roots: x509.NewCertPool()}
}

func (n *fakeNet) guard(allow ...string) egress.Guard {
	g := egress.Guard{Resolver: n, Dial: n.dial, RootCAs: n.roots, Proxy: http.ProxyURL(nil)}
	for _, entry := range allow {
		g.Allow = append(g.Allow, egress.MustParseAllow(entry))
	}
	return g
}

func (n *fakeNet) setRecords(host string, addrs ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.records[host] = nil
	for _, addr := range addrs {
		n.records[host] = append(n.records[host], netip.MustParseAddr(addr))
	}
}

// serve starts a server that seems to listen at address.
func (n *fakeNet) serve(address string, handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	n.route(address, server)
}

// serveTLS is like serve. The certificate is for example.com and its subdomains.
func (n *fakeNet) serveTLS(address string, handler http.HandlerFunc) {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	n.roots.AddCert(server.Certificate())
	n.route(address, server)
}

func (n *fakeNet) route(address string, server *httptest.Server) {
	n.t.Cleanup(server.Close)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.routes[address] = server.Listener.Addr().String()
}

func (n *fakeNet) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lookups++
	records, ok := n.records[host]
	if !ok {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return records, nil
}

func (n *fakeNet) dial(_ context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dialed = append(n.dialed, address)
	n.mu.Unlock()
	return n.open(address)
}

// open is dial without the record.
func (n *fakeNet) open(address string) (net.Conn, error) {
	n.mu.Lock()
	loopback, ok := n.routes[address]
	n.mu.Unlock()
	if !ok {
		return nil, errNoRoute
	}
	return net.Dial("tcp", loopback)
}

func (n *fakeNet) wantDialed(want ...string) {
	n.t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.dialed, want) {
		n.t.Errorf("dialed %q, want %q", n.dialed, want)
	}
}

func (n *fakeNet) wantLookups(want int) {
	n.t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.lookups != want {
		n.t.Errorf("%d DNS lookups, want %d", n.lookups, want)
	}
}

func hello(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto, " ", r.Host) }

// get returns the body at url. The headers alternate names and values.
func get(ctx context.Context, client *http.Client, url string, headers ...string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header[pair[0]] = pair[1:]
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func wantBody(t *testing.T, client *http.Client, url, want string, headers ...string) {
	t.Helper()
	if got, err := get(t.Context(), client, url, headers...); err != nil || got != want {
		t.Errorf("GET %s = %q, %v; want %q", url, got, err, want)
	}
}

func isBlocked(err error) bool { return errors.As(err, new(*egress.BlockedError)) }

// wantBlocked checks that err is a refusal that contains text and suggests entry.
func wantBlocked(t *testing.T, err error, text, entry string) {
	t.Helper()
	refusal, ok := errors.AsType[*egress.BlockedError](err)
	if !ok {
		t.Errorf("got %v, want a refusal that says %q", err, text)
	} else if !strings.Contains(refusal.Error(), text) || refusal.BlockedHost() != entry {
		t.Errorf("got %q suggesting %q, want %q suggesting %q", refusal, refusal.BlockedHost(), text, entry)
	}
}

func wantOp(t *testing.T, err error, op, text string) {
	t.Helper()
	if opErr, ok := errors.AsType[*net.OpError](err); !ok || opErr.Op != op || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a %s error that says %q", err, op, text)
	}
}
