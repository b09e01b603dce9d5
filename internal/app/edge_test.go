package app_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestForwardedAddressesCountOnlyFromTrustedProxies(t *testing.T) {
	t.Parallel()
	for proxies, cases := range map[string]map[string]string{
		"":           {"203.0.113.1": "127.0.0.1"},
		"10.0.0.0/8": {"203.0.113.1, 10.0.0.1": "127.0.0.1"},
		"127.0.0.1, 10.0.0.0/8,": {
			"203.0.113.1":                           "203.0.113.1",
			"198.51.100.1, 203.0.113.1, 10.0.0.1":   "203.0.113.1",
			"198.51.100.1\n203.0.113.1\n10.0.0.1":   "203.0.113.1",
			"198.51.100.1, 192.168.0.1":             "192.168.0.1",
			"203.0.113.1:4711, ::ffff:10.0.0.1":     "203.0.113.1",
			"[2001:db8::1]:4711":                    "2001:db8::1",
			"fe80::1%<b>":                           "fe80::1",
			"198.51.100.1, unknown, 10.0.0.1":       "10.0.0.1",
			"10.0.0.2, 10.0.0.1":                    "10.0.0.2",
			strings.Repeat("10.0.0.1,", 5000) + "x": "127.0.0.1",
		},
	} {
		g := gatewaytest.Start(t, "mcpServers: {}", "--trusted-proxies", proxies)
		for hops, want := range cases {
			p := g.Peer(gatewaytest.Client{Key: "guess"}, "")
			p.Header["X-Forwarded-For"] = strings.Split(hops, "\n")
			p.Call("tools/list", "")
			if records := g.Records("--gateway"); !strings.HasSuffix(records[len(records)-1].Text("detail"), "(from "+want+")") {
				t.Errorf("trusting %q, %.60q gave %s, want %s", proxies, hops, records[len(records)-1], want)
			}
		}
		if hinted := strings.Contains(g.Log.String(), "--trusted-proxies"); hinted == strings.Contains(proxies, "127") {
			t.Errorf("trusting %q, the log has a hint: %v", proxies, hinted)
		}
	}
}

// A secureGateway serves TLS.
type secureGateway struct {
	t          *testing.T
	dir, url   string
	roots      *x509.CertPool
	out, log   gatewaytest.Output
	clientAuth string
}

func (g *secureGateway) write(name string, content []byte) string {
	path := filepath.Join(g.dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		g.t.Fatal(err)
	}
	return path
}

// issue returns a certificate for localhost that the test trusts, and its key.
func (g *secureGateway) issue(expires time.Time) (cert, key []byte) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"*.example.com", "localhost"}, NotAfter: expires}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		g.t.Fatal(err)
	}
	key, _ = x509.MarshalPKCS8PrivateKey(private)
	cert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	g.roots.AppendCertsFromPEM(cert)
	return cert, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

func (g *secureGateway) printed(pattern string) string {
	g.t.Helper()
	re := regexp.MustCompile(pattern)
	mcptest.Eventually(g.t, "it prints "+pattern, func() bool { return re.MatchString(g.out.String()) })
	return re.FindStringSubmatch(g.out.String())[1]
}

func startSecure(t *testing.T, config string) *secureGateway {
	g := &secureGateway{t: t, dir: t.TempDir(), roots: x509.NewCertPool()}
	cert, key := g.issue(time.Now().Add(time.Hour))
	args := []string{
		"serve", "--config", g.write("c.yaml", []byte(config)), "--data", g.dir, "--listen", "0",
		"--tls-cert", g.write("cert.pem", cert), "--tls-key", g.write("key.pem", key),
	}
	exited := make(chan int)
	go func() { exited <- cli.Run(t.Context(), args, nil, &g.out, &g.log) }()
	t.Cleanup(func() {
		if code := <-exited; code != 0 || t.Failed() {
			t.Errorf("serve exited with %d:\n%s", code, &g.log)
		}
	})
	g.url, g.clientAuth = g.printed(` at (https://localhost:\d+)/mcp`), g.printed(`"(Bearer \w+)"`)
	return g
}

// do makes a request on a new connection. Headers are names and values in turn.
func (g *secureGateway) do(http2 bool, url, body string, headers ...string) (*http.Response, string) {
	g.t.Helper()
	req, _ := http.NewRequestWithContext(g.t.Context(), http.MethodGet, url, strings.NewReader(body))
	if body != "" {
		req.Method = http.MethodPost
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	transport := &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: g.roots}, ForceAttemptHTTP2: http2, DisableKeepAlives: true,
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) { return net.Dial("tcp4", address) },
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		g.t.Fatal(err)
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp, string(text)
}

//nolint:bodyclose // do has closed it
func TestEverythingWorksOverTLS(t *testing.T) {
	t.Parallel()
	g := startSecure(t, gatewaytest.Servers{"s": mcptest.Start(t, mcptest.ModernHTTP)}.YAML())
	long := strings.Repeat("x", 100_000)
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ext_s_echo","arguments":{"text":"` + long + `"}}}`
	for _, major := range []int{1, 2} {
		resp, body := g.do(major == 2, g.url+"/mcp", call, "Authorization", g.clientAuth, "Content-Type", "application/json", wire.HeaderVersion, wire.LatestLegacy)
		if resp.ProtoMajor != major || !strings.Contains(body, long) {
			t.Errorf("HTTP/%d got %s %s: %.200s", major, resp.Proto, resp.Status, body)
		}
	}
	if _, body := g.do(true, g.url+"/.well-known/oauth-authorization-server", ""); gatewaytest.JSON(body).Text("issuer") != g.url {
		t.Errorf("the issuer is not %s: %s", g.url, body)
	}
	resp, _ := g.do(true, g.printed(`hour\): (\S+)`), "")
	if cookies := resp.Cookies(); resp.StatusCode/100 != 3 || len(cookies) == 0 || !cookies[0].Secure {
		t.Errorf("the first link got %s with the cookies %v", resp.Status, cookies)
	}
	var out gatewaytest.Output
	if code := cli.Run(t.Context(), []string{"connect", "cursor", "--data", g.dir}, nil, &out, &out); code != 0 || !strings.Contains(out.String(), g.url+"/mcp") {
		t.Errorf("connect printed %s", &out)
	}
	if code := cli.Run(t.Context(), []string{"status", "--data", g.dir}, nil, &out, &out); code != 0 || !strings.Contains(out.String(), "healthy") {
		t.Errorf("status printed %s", &out)
	}
}

//nolint:bodyclose // do has closed it
func TestARenewedCertificateIsServedOnceItIsWhole(t *testing.T) {
	t.Parallel()
	g := startSecure(t, "mcpServers: {}")
	expires := time.Now().Add(48 * time.Hour).Truncate(time.Second)
	renewed := func() bool {
		resp, _ := g.do(false, g.url+"/healthz", "")
		return resp.TLS.PeerCertificates[0].NotAfter.Equal(expires)
	}
	cert, key := g.issue(expires)
	g.write("cert.pem", cert)
	mcptest.Eventually(t, "the old one stays", func() bool { return !renewed() && strings.Contains(g.log.String(), "was not reloaded") })
	g.write("key.pem", append([]byte("\ufeff"), key...)) // as some editors save it
	mcptest.Eventually(t, "the new one is served", renewed)
	_, metrics := g.do(true, g.url+"/metrics", "", "Authorization", "Bearer "+g.printed(`Administrator's key.*: (\w+)`))
	if want := fmt.Sprint("expiry_timestamp_seconds ", float64(expires.Unix())); !strings.Contains(metrics, want) {
		t.Errorf("the metrics lack %s", want)
	}
}
