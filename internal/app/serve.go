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

// newServer returns an HTTP server with the limits that all of the gateway's have.
func (a *App) newServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:        handler,
		ReadTimeout:    15 * time.Second, // the endpoint allows more for a large message
		IdleTimeout:    10 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(a.opts.Log.Handler(), slog.LevelWarn),
	}
}

// Serve answers on a listener until ctx ends, then lets calls in flight finish.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	open, endStreams := context.WithCancel(context.WithoutCancel(ctx))
	defer endStreams()
	handler := a.handler(open)
	if a.cluster != nil {
		handler = a.inTouch(handler)
		if err := a.cluster.Join(open, handler); err != nil {
			return err
		}
		defer a.cluster.Close()
	}
	server := a.newServer(handler)
	listener = endpoint.Tune(server, listener)
	failed := make(chan error, 1)
	go func() { failed <- a.serveOn(server, listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return a.drain(server, endStreams)
	}
}

// drain stops a server, once its calls in flight have finished or run out of time.
func (a *App) drain(server *http.Server, endStreams func()) error {
	a.stopping.Store(true)
	a.opts.Log.Info("shutting down; calls in flight may finish, unless this is interrupted again", "within", a.opts.DrainDelay+drainTimeout)
	impatient, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	select {
	case <-time.After(a.opts.DrainDelay):
	case <-impatient.Done():
	}
	endStreams()
	if a.cluster != nil {
		a.cluster.Drain()
	}
	a.endpoint.Drain()
	a.Registry.Drain()
	limited, cancel := context.WithTimeout(impatient, drainTimeout)
	defer cancel()
	finished := server.Shutdown(limited) == nil && a.endpoint.AwaitStreams(limited) && (a.cluster == nil || a.cluster.Settle(limited))
	if !finished {
		a.opts.Log.Warn("calls were still in flight, and are ended")
		a.Registry.Close() // which answers each with the reason
		shutDown(server)
	}
	return server.Close()
}

// shutDown gives the last answers a moment to be written.
func shutDown(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = server.Shutdown(ctx) // it is closed next
}

// ServeAPI answers only the API, of an app that was not started, until the listener is closed.
func (a *App) ServeAPI(ctx context.Context, listener net.Listener) {
	_ = a.newServer(api.Handler(ctx, a.Admin, a.opts.Log)).Serve(listener)
}

// ServeLogins answers only the pages on which the local user connects accounts, until it is stopped.
func (a *App) ServeLogins(listener net.Listener) (stop func()) {
	mux := http.NewServeMux()
	a.signIn.RegisterAccounts(mux)
	server := a.newServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.gate.Load().Admit(w, r) {
			mux.ServeHTTP(w, r)
		}
	}))
	go server.Serve(listener) //nolint:errcheck // it ends when it is stopped
	return func() {
		shutDown(server)
		server.Close()
	}
}
