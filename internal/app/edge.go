package app

import (
	"crypto/tls"
	"net"
	"net/http"
)

// An Edge says how the gateway meets the network. The zero Edge is plain HTTP on one address.
type Edge struct {
	Certificate *Certificate // nil for plain HTTP
	Proxies     Proxies
	// Plain, unless nil, serves the same without TLS, for commands on this machine,
	// which could not verify the certificate.
	Plain net.Listener
	// Metrics, unless nil, serves /metrics and the probes alone.
	Metrics net.Listener
	// MetricsToken, unless "", opens /metrics and nothing else.
	MetricsToken string
}

// serveOn is server.Serve with the edge's TLS and other listeners.
func (a *App) serveOn(server *http.Server, listener net.Listener) error {
	edge := a.opts.Edge
	if edge.Plain != nil {
		go server.Serve(edge.Plain) //nolint:errcheck // it ends with the server
	}
	if edge.Metrics != nil {
		go a.serveMetrics()
	}
	if edge.Certificate != nil {
		listener = tls.NewListener(listener, edge.Certificate.config())
	}
	return server.Serve(listener)
}
