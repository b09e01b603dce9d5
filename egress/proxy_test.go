package egress_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
)

// proxyNet has example.com at 8.8.8.8, and a proxy at 10.0.0.1 that wants the
// login user:secret. The channel yields the target of each CONNECT.
func proxyNet(t *testing.T) (*fakeNet, chan string) {
	n := newNet(t)
	connects := make(chan string, 16)
	proxy := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic dXNlcjpzZWNyZXQ=" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		connects <- r.RequestURI
		target, err := n.open(r.RequestURI)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer target.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 Connection established\r\n\r\n")
		go func() { _, _ = io.Copy(target, client) }()
		_, _ = io.Copy(client, target)
	}
	n.setRecords("proxy.example.com", "10.0.0.1")
	n.serve("10.0.0.1:3128", proxy)
	n.serveTLS("10.0.0.1:443", proxy)
	n.setRecords("example.com", "8.8.8.8")
	n.serve("8.8.8.8:80", hello)
	n.serveTLS("8.8.8.8:443", hello)
	return n, connects
}

const (
	plainProxy  = "http://user:secret@proxy.example.com:3128"
	secureProxy = "https://user:secret@proxy.example.com"
)

func through(g egress.Guard, proxy string) egress.Guard {
	g.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }
	return g
}

func wantConnects(t *testing.T, connects chan string, want string) {
	t.Helper()
	var got []string
	for len(connects) > 0 {
		got = append(got, <-connects)
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the proxy connected to %q, want %q", got, want)
	}
}

func TestProxyIsGivenTheCheckedAddress(t *testing.T) {
	for proxy, address := range map[string]string{plainProxy: "10.0.0.1:3128", secureProxy: "10.0.0.1:443"} {
		n, connects := proxyNet(t)
		client := through(n.guard(), proxy).Client()
		for range 2 {
			wantBody(t, client, "https://example.com", "HTTP/2.0 example.com")
			wantBody(t, client, "http://example.com", "HTTP/1.1 example.com")
		}

		n.setRecords("db.corp", "10.0.0.5")
		_, err := get(t.Context(), client, "https://db.corp")
		wantBlocked(t, err, "private", "db.corp:443")
		_, err = get(t.Context(), client, "http://proxy.example.com:3128") // allowed as the proxy, not as a target
		wantBlocked(t, err, "private", "proxy.example.com:3128")
		_, err = get(t.Context(), client, "http://example.com", "Cookie", "k=v")
		wantBlocked(t, err, "use https", "")

		wantConnects(t, connects, "8.8.8.8:443 8.8.8.8:80")
		n.wantDialed(address, address)
	}
}

func TestProxyFailuresNameTheProxy(t *testing.T) {
	for proxy, text := range map[string]string{
		"http://user:secret2@10.0.0.1:3128": "proxy 10.0.0.1:3128: CONNECT 8.8.4.4:443: refused with 407",
		plainProxy:                          "refused with 502 Bad Gateway",
		"http://user:secret@10.0.0.2":       "proxy 10.0.0.2:80: dial tcp: " + errNoRoute.Error(),
		"http://unknown.corp":               "no such host",
		"https://10.0.0.1":                  "certificate",
		"http://169.254.169.254":            "link-local",
		"socks5://user:secret@10.0.0.1":     "http:// or https://",
	} {
		n, _ := proxyNet(t)
		_, err := get(t.Context(), through(n.guard(), proxy).Client(), "https://8.8.4.4")
		wantOp(t, err, "proxyconnect", text)
		if err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("the error has the proxy's password: %v", err)
		}
	}
}

func TestCredentialsDoNotCrossAPublicProxyInTheClear(t *testing.T) {
	n := newNet(t)
	_, err := get(t.Context(), through(n.guard("10.0.0.5"), "http://8.8.8.8:3128").Client(), "http://10.0.0.5", "Cookie", "k=v")
	wantBlocked(t, err, "use https", "")
	n.wantDialed()
}

func TestUnsafeProxyResolvesOnlyOrdinaryNames(t *testing.T) {
	n, connects := proxyNet(t)
	n.serveTLS("far.example.com:443", hello) // a name that only the proxy knows
	n.serve("db.internal:80", hello)
	g := through(n.guard("db.internal", "metadata.google.internal"), plainProxy)
	g.UnsafeProxyResolves = true
	if err := g.CheckURL(t.Context(), "https://far.example.com"); err != nil {
		t.Error(err)
	}
	client := g.Client()
	wantBody(t, client, "https://far.example.com", "HTTP/2.0 far.example.com")
	wantBody(t, client, "http://db.internal", "HTTP/1.1 db.internal")
	for _, host := range []string{"10.0.0.5", "0x7f.1", "localhost", "other.internal", "metadata.google.internal", "user:key@example.com"} {
		if _, err := get(t.Context(), client, "http://"+host); !isBlocked(err) {
			t.Errorf("GET %s: %v, want it blocked", host, err)
		}
	}
	wantConnects(t, connects, "far.example.com:443 db.internal:80")

	g.Proxy = http.ProxyURL(nil)
	wantBlocked(t, g.CheckURL(t.Context(), "https://proxy.example.com"), "private", "proxy.example.com:443")
}

func TestProxyComesFromTheEnvironment(t *testing.T) {
	if os.Getenv("EGRESS_TEST_CHILD") == "" { // net/http reads the variables once per process
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "EGRESS_TEST_CHILD=1", "HTTPS_PROXY="+secureProxy, "HTTP_PROXY="+plainProxy, "NO_PROXY=direct.example.com")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	n, connects := proxyNet(t)
	n.setRecords("direct.example.com", "8.8.8.8")
	n.serve("0.0.0.0:8000", hello)
	g := n.guard("0.0.0.0:8000")
	g.Proxy = nil
	client := g.Client()
	wantBody(t, client, "https://example.com", "HTTP/2.0 example.com")
	wantBody(t, client, "http://example.com", "HTTP/1.1 example.com")
	wantBody(t, client, "https://direct.example.com", "HTTP/2.0 direct.example.com")
	wantBody(t, client, "http://0.0.0.0:8000", "HTTP/1.1 0.0.0.0:8000")
	wantConnects(t, connects, "8.8.8.8:443 8.8.8.8:80")
	n.wantDialed("10.0.0.1:443", "10.0.0.1:3128", "8.8.8.8:443", "0.0.0.0:8000")
}
