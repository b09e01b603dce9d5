package app

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/endpoint"
)

// drainTimeout is how long calls in flight get to finish at shutdown.
const drainTimeout = 20 * time.Second

// Serve answers on a listener until ctx ends, then lets calls in flight finish.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:        a.handler(ctx),
		ReadTimeout:    15 * time.Second, // the endpoint allows more for a large message
		IdleTimeout:    10 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(a.opts.Log.Handler(), slog.LevelWarn),
	}
	listener = endpoint.Tune(server, listener)
	failed := make(chan error, 1)
	go func() { failed <- a.serveOn(server, listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	a.opts.Log.Info("shutting down; calls in flight may finish, unless this is interrupted again", "within", drainTimeout)
	a.endpoint.Drain()
	a.Registry.Drain()
	impatient, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if !shutDown(impatient, server, drainTimeout) {
		a.opts.Log.Warn("calls were still in flight, and are ended")
		a.Registry.Close() // which answers each with the reason
		shutDown(context.Background(), server, time.Second)
	}
	return server.Close()
}

// shutDown reports whether all requests ended in time.
func shutDown(ctx context.Context, server *http.Server, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return server.Shutdown(ctx) == nil
}

// ServeAPI answers only the API, of an app that was not started, until the listener is closed.
func (a *App) ServeAPI(ctx context.Context, listener net.Listener) {
	_ = (&http.Server{Handler: api.Handler(ctx, a.Admin, a.opts.Log), ReadTimeout: 15 * time.Second}).Serve(listener)
}

// ServeLogins answers only the pages on which the local user connects accounts, until it is stopped.
func (a *App) ServeLogins(listener net.Listener) (stop func()) {
	mux := http.NewServeMux()
	a.signIn.RegisterAccounts(mux)
	server := &http.Server{ReadTimeout: 15 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.gate.Load().Admit(w, r) {
			mux.ServeHTTP(w, r)
		}
	})}
	go server.Serve(listener) //nolint:errcheck // it ends when it is stopped
	return func() {
		shutDown(context.Background(), server, time.Second) // so that the browser gets its last page
		server.Close()
	}
}

// ready says why the gateway should be sent no requests. No upstream has a say in it.
func (a *App) ready(context.Context) error { return nil }
