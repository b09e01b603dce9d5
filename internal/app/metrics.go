package app

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"time"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/telemetry"
)

func (a *App) newMetrics() *telemetry.Metrics {
	m := &telemetry.Metrics{Registry: a.Registry, Ready: a.ready, ConfigError: a.ConfigError}
	if c := a.opts.Edge.Certificate; c != nil {
		m.CertificateExpiry = func() time.Time { return c.Leaf().NotAfter }
	}
	return m
}

// scrape serves the metrics to the holder of their token, or of a gateway administrator's key.
func (a *App) scrape(w http.ResponseWriter, r *http.Request) {
	if !a.hasMetricsToken(r) {
		caller, err := a.Admin.Authenticate(r, identity.Admin)
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "this needs the metrics token, or a gateway administrator's key, as a bearer token", http.StatusUnauthorized)
			return
		}
		if _, err := a.Admin.Root(caller, "metrics.read"); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
	}
	a.metrics.ServeHTTP(w, r)
}

func (a *App) hasMetricsToken(r *http.Request) bool {
	token, ok := identity.Bearer(r)
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(a.opts.Edge.MetricsToken))
	return a.opts.Edge.MetricsToken != "" && ok && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// serveMetrics answers on the metrics' own address until its listener is closed,
// so also while the gateway drains.
func (a *App) serveMetrics() {
	mux := http.NewServeMux()
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { probed(w, nil) })
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, r *http.Request) { probed(w, a.ready(r.Context())) })
	mux.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) {
		// What a proxy passes on may come from anywhere.
		nearby := egress.IsBlockedIP(hopAddress(r.RemoteAddr).String()) && r.Header[forwardedFor] == nil
		if !nearby || a.opts.Edge.MetricsToken != "" || r.Header["Authorization"] != nil {
			a.scrape(w, r)
		} else if a.gate.Load().Admit(w, r) {
			a.metrics.ServeHTTP(w, r)
		}
	})
	server := a.newServer(mux)
	server.WriteTimeout = time.Minute
	_ = server.Serve(a.opts.Edge.Metrics)
	server.Close()
}
