package failure_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
)

// post sends a request whose URL is full of keys, and returns how it failed.
func post(ctx context.Context, transport *http.Transport, origin string) error {
	defer transport.CloseIdleConnections()
	target := strings.Replace(origin, "://", "://me:hunter2@", 1) + "/hunter2/mcp?k=hunter2"
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target, strings.NewReader("{}"))
	if err != nil {
		return err
	}
	resp, err := (&http.Client{Transport: transport}).Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return failure.FromResponse(resp)
	}
	_, err = io.ReadAll(resp.Body)
	return err
}

// listen starts a loopback server that hands its first connection to serve.
func listen(t *testing.T, serve func(*net.TCPConn)) *net.TCPListener {
	t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go func() {
		if conn, err := l.AcceptTCP(); err == nil {
			defer conn.Close()
			serve(conn)
		}
	}()
	return l
}

func readRequest(conn net.Conn) {
	if req, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
		_, _ = io.Copy(io.Discard, req.Body)
	}
}

func staySilent(conn *net.TCPConn) { _, _ = io.Copy(io.Discard, conn) }

func reply(text string) func(*net.TCPConn) {
	return func(conn *net.TCPConn) {
		readRequest(conn)
		_, _ = io.WriteString(conn, text)
	}
}

func TestBrokenConnections(t *testing.T) {
	const brief = 20 * time.Millisecond
	reset := func(conn *net.TCPConn) {
		readRequest(conn)
		_ = conn.SetLinger(0)
	}
	greet := func(text string) func(*net.TCPConn) {
		return func(conn *net.TCPConn) {
			_, _ = io.WriteString(conn, text)
			staySilent(conn)
		}
	}
	for name, c := range map[string]struct {
		scheme    string
		serve     func(*net.TCPConn)
		transport *http.Transport
		want      verdict
	}{
		"closed":            {"http", reply(""), &http.Transport{}, verdict{reason: failure.Unreachable, mayHaveRun: true}},
		"reset":             {"http", reset, &http.Transport{}, verdict{reason: failure.Unreachable, mayHaveRun: true}},
		"body cut short":    {"http", reply("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{"), &http.Transport{}, verdict{reason: failure.Unreachable, mayHaveRun: true}},
		"not HTTP":          {"http", reply("401 timeout tls\r\n\r\n"), &http.Transport{}, verdict{reason: failure.BadResponse, mayHaveRun: true}},
		"bad redirect":      {"http", reply("HTTP/1.1 307 Moved\r\nLocation: /%zz?k=hunter2\r\n\r\n"), &http.Transport{}, verdict{reason: failure.BadResponse, mayHaveRun: true}},
		"silent":            {"http", staySilent, &http.Transport{ResponseHeaderTimeout: brief}, verdict{reason: failure.Timeout, mayHaveRun: true}},
		"silent handshake":  {"https", staySilent, &http.Transport{TLSHandshakeTimeout: brief}, verdict{reason: failure.Timeout}},
		"HTTP on TLS port":  {"https", greet("HTTP/1.1 400 Bad Request\r\n\r\n"), &http.Transport{}, verdict{reason: failure.TLSFailed, says: "does not speak TLS"}},
		"other on TLS port": {"https", greet("SSH-2.0-test\r\n"), &http.Transport{}, verdict{reason: failure.TLSFailed, says: "does not speak TLS"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.want.check(t, post(t.Context(), c.transport, c.scheme+"://"+listen(t, c.serve).Addr().String()))
		})
	}
}

func TestFailedDialsDidNotRun(t *testing.T) {
	stopped := listen(t, staySilent)
	stopped.Close()
	addr := stopped.Addr().String()

	verdict{reason: failure.Unreachable, says: addr}.check(t, post(t.Context(), &http.Transport{}, "http://"+addr))

	viaProxy := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: addr})}
	verdict{reason: failure.Unreachable, says: "outbound proxy"}.check(t, post(t.Context(), viaProxy, "https://"+addr))

	late := &http.Transport{DialContext: (&net.Dialer{Deadline: time.Unix(1, 0)}).DialContext}
	verdict{reason: failure.Timeout}.check(t, post(t.Context(), late, "http://"+addr))

	noDNS := &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, io.ErrClosedPipe }}
	_, err := noDNS.LookupHost(t.Context(), "mcp.invalid")
	verdict{reason: failure.Unreachable, says: "host name"}.check(t, err)
}

func TestCancellationIsNoFailureButADeadlineIs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	l := listen(t, func(conn *net.TCPConn) {
		cancel()
		staySilent(conn)
	})
	origin := "http://" + l.Addr().String()
	if err := post(ctx, &http.Transport{}, origin); err == nil || failure.Classify(err) != nil {
		t.Errorf("%v became %v", err, failure.Classify(err))
	}

	ctx, stop := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer stop()
	verdict{reason: failure.Timeout, mayHaveRun: true}.check(t, post(ctx, &http.Transport{}, origin))
}

func TestFailedHandshakesDidNotRun(t *testing.T) {
	for name, c := range map[string]struct {
		change func(client, server *tls.Config)
		says   string
	}{
		"unknown authority":  {func(c, _ *tls.Config) { c.RootCAs = x509.NewCertPool() }, "private certificate authority"},
		"wrong name":         {func(c, _ *tls.Config) { c.ServerName = "other.invalid" }, "host name that its certificate covers"},
		"expired":            {func(c, _ *tls.Config) { c.Time = func() time.Time { return time.Now().AddDate(200, 0, 0) } }, "Renew"},
		"no common version":  {func(c, s *tls.Config) { c.MinVersion, s.MaxVersion = tls.VersionTLS13, tls.VersionTLS12 }, "protocol version"},
		"client certificate": {func(_, s *tls.Config) { s.MaxVersion, s.ClientAuth = tls.VersionTLS12, tls.RequireAnyClientCert }, "handshake failure"},
	} {
		t.Run(name, func(t *testing.T) {
			client := &tls.Config{RootCAs: x509.NewCertPool()}
			trusted := client.RootCAs
			server := httptest.NewUnstartedServer(http.NotFoundHandler())
			server.TLS, server.Config.ErrorLog = &tls.Config{}, log.New(io.Discard, "", 0)
			c.change(client, server.TLS)
			server.StartTLS()
			defer server.Close()
			trusted.AddCert(server.Certificate())
			verdict{reason: failure.TLSFailed, says: c.says}.check(t, post(t.Context(), &http.Transport{TLSClientConfig: client}, server.URL))
		})
	}
}

func TestCommands(t *testing.T) {
	notAProgram := filepath.Join(t.TempDir(), "server")
	if err := os.WriteFile(notAProgram, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	noDir := exec.Command(self)
	noDir.Dir = notAProgram + "-missing"

	cannotStart := verdict{reason: failure.Unreachable, says: "installed and executable"}
	cannotStart.check(t, exec.Command("no-such-mcp-server").Run())
	cannotStart.check(t, exec.Command(notAProgram).Run())
	cannotStart.check(t, noDir.Run())
	verdict{reason: failure.Unreachable, mayHaveRun: true, says: "exit status 2"}.check(t, exec.Command(self, "-no-such-flag").Run())
}
