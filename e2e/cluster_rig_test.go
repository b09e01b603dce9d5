package e2e

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// A cluster is three replicas on one PostgreSQL, behind a round-robin proxy.
type cluster struct {
	t        *testing.T
	postgres *pgtest.Server
	database string
	url      string // the proxy's, with no path
	flags    []string
	replicas [3]*replica
	turn     atomic.Int64
}

type replica struct {
	*process
	address string
	ready   atomic.Bool
}

const adminKey = "mcpg_theadministratorofthecluster"

func startCluster(t *testing.T, config string) *cluster {
	c := &cluster{t: t, postgres: pgtest.Start(t)}
	for i := range c.replicas {
		c.replicas[i] = &replica{address: freeAddress(t)}
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	t.Cleanup(transport.CloseIdleConnections)
	c.url = mcptest.Listen(t, &httputil.ReverseProxy{Transport: transport, ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		if r.Out.Body != nil { // or a stream that begins at once can close it under the transport
			body, _ := io.ReadAll(r.In.Body)
			r.Out.Body = io.NopCloser(bytes.NewReader(body))
		}
		for range c.replicas { // and if none is ready, any
			next := c.replicas[c.turn.Add(1)%int64(len(c.replicas))]
			if r.Out.URL.Scheme, r.Out.URL.Host = "http", next.address; next.ready.Load() {
				break
			}
		}
	}})
	c.database = c.postgres.Database()
	c.flags = []string{"serve", "--config", config, "--database", c.database, "--public-url", c.url, "--drain-delay", "1s"}
	for _, r := range c.replicas { // together, on an empty database
		c.launch(r)
		go r.probe(t.Context())
	}
	c.awaitReady()
	return c
}

func (c *cluster) launch(r *replica) {
	env := []string{vault.KeyVariable + "=" + pgtest.SecretKey, "MCP_GATEWAY_ADMIN_KEY=" + adminKey}
	r.process = start(c.t, env, program("mcp-gateway"), slices.Concat(c.flags, []string{"--listen", r.address, "--data", c.t.TempDir()})...)
	c.t.Cleanup(func() { // a drain would wait for answers that the clients no longer give
		_ = r.cmd.Process.Kill()
	})
}

// probe is the proxy's health check.
func (r *replica) probe(ctx context.Context) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		resp, err := client.Get("http://" + r.address + "/readyz")
		if r.ready.Store(err == nil && resp.StatusCode == http.StatusOK); err == nil {
			resp.Body.Close()
		}
	}
}

func (c *cluster) awaitReady() {
	c.t.Helper()
	for _, r := range c.replicas {
		r.await(c.t, "it is ready", r.ready.Load)
	}
}

// roll restarts one replica after another.
func (c *cluster) roll(between func()) {
	for _, r := range c.replicas {
		if err := r.stop(); err != nil {
			c.t.Fatal(err)
		}
		c.launch(r)
		c.awaitReady()
		between()
	}
}

// manage runs a command against the proxy, and returns what it prints.
func (c *cluster) manage(args ...string) string {
	c.t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(bounded(c.t), program("mcp-gateway"), append(args, "--url", c.url)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "MCP_GATEWAY_ADMIN_KEY="+adminKey), &complaints
	out, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("%v: %v\n%s", args, err, &complaints)
	}
	return strings.TrimSpace(string(out))
}

// as returns the cluster as the holder of a new key sees it.
func (c *cluster) as(name string, flags ...string) *gateway {
	c.t.Helper()
	return &gateway{url: c.url + "/mcp", key: c.manage(append([]string{"keys", "create", name}, flags...)...)}
}

// direct returns the same at one replica.
func (r *replica) direct(g *gateway) *gateway {
	return &gateway{url: "http://" + r.address + "/mcp", key: g.key}
}
