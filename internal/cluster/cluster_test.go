package cluster_test

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/cluster"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// A pair is two replicas. Clients reach the front, and the other is the home of "it".
type pair struct {
	front, home *cluster.Cluster
	url         string
	errs        chan error
}

func start(t *testing.T, serve http.HandlerFunc) *pair {
	t.Setenv(vault.KeyVariable, pgtest.SecretKey)
	database, p := pgtest.Start(t).Database(), &pair{errs: make(chan error, 10)}
	join := func(handler http.Handler) *cluster.Cluster {
		s, err := store.Place{Database: database}.Open(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		c := cluster.New(s, slog.New(slog.NewTextHandler(t.Output(), nil)))
		if err := c.Join(t.Context(), handler); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { c.Close(); s.Close() })
		return c
	}
	routing := func(c **cluster.Cluster, here http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if local, err := (*c).Route(r.Context(), "it", w, r, body); err != nil {
				p.errs <- err
			} else if r.Body = io.NopCloser(bytes.NewReader(body)); local {
				here(w, r)
			}
		}
	}
	p.front, p.home = join(nil), join(routing(&p.home, serve))
	p.home.Claim(t.Context(), "it")
	p.url = mcptest.Listen(t, routing(&p.front, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the front") }))
	return p
}

// An opened response is closed when its test ends.
type opened struct{ *http.Response }

func (p *pair) open(t *testing.T, body string) opened {
	t.Helper()
	resp, err := http.Post(p.url+"/a%2Fb?c=d", "text/x-\xff", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { resp.Body.Close() })
	return opened{resp}
}

func (p *pair) post(t *testing.T, body string) string {
	t.Helper()
	answer, _ := io.ReadAll(p.open(t, body).Body)
	return string(answer)
}

func TestARequestIsServedAtItsHomeUntilThatDrains(t *testing.T) {
	p := start(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.URL.RequestURI())
		w.WriteHeader(http.StatusTeapot)
		_, _ = io.Copy(w, r.Body)
	})
	resp := p.open(t, "")
	if resp.StatusCode != http.StatusTeapot || resp.Header.Get("Seen") != "/a%2Fb?c=d" {
		t.Errorf("got %s with %v", resp.Status, resp.Header)
	}
	if body := strings.Repeat("\x00\n\xff", 1<<20); p.post(t, body) != body {
		t.Error("a large body was changed")
	}
	if p.home.Drain(); p.post(t, "") != "the front" {
		t.Error("a draining replica stayed the home")
	}
}

func TestARequestThatWasNeverReadRunsElsewhere(t *testing.T) {
	p := start(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the home") })
	before := p.post(t, "")
	if p.home.Close(); before != "the home" || p.post(t, "") != "the front" {
		t.Error("the request was not served by the replica that was left")
	}
}

func TestARequestThatWasReadIsNeverRunAgain(t *testing.T) {
	began := make(chan struct{})
	p := start(t, func(_ http.ResponseWriter, r *http.Request) {
		close(began)
		<-r.Context().Done()
	})
	go func() { <-began; p.home.Close() }()
	if answer, err := p.post(t, ""), <-p.errs; answer != "" || !errors.Is(err, cluster.ErrLost) {
		t.Errorf("got %q and %v", answer, err)
	}
}

func TestAClientThatStallsHoldsUpItsStreamAndEndsItByLeaving(t *testing.T) {
	const part, parts = 256 << 10, 400
	var written atomic.Int64
	ended := make(chan struct{})
	p := start(t, func(w http.ResponseWriter, _ *http.Request) {
		defer close(ended)
		for written.Add(1) < parts {
			if _, _ = w.Write(make([]byte, part)); http.NewResponseController(w).Flush() != nil {
				return
			}
		}
	})
	resp := p.open(t, "")
	for before := int64(-1); before != written.Load(); time.Sleep(300 * time.Millisecond) {
		before = written.Load()
	}
	resp.Body.Close()
	if <-ended; written.Load() > parts/2 { // the sockets' buffers take a few MB
		t.Errorf("%d parts were written for a client that read none", written.Load())
	}
}

func TestALargeAnswerHoldsItsWriterUntilTheClientHasTakenIt(t *testing.T) {
	const size = 24 << 20 // more than the sockets' buffers
	var over atomic.Bool
	p := start(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, size))
		over.Store(true)
	})
	resp := p.open(t, "")
	if over.Load() {
		t.Error("the answer waits in memory that nobody pays for")
	}
	if n, err := io.Copy(io.Discard, resp.Body); n != size || err != nil {
		t.Errorf("got %d bytes and %v", n, err)
	}
}
