package app

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
)

// ready says why the gateway should be sent no requests. No upstream has a say in it.
func (a *App) ready(ctx context.Context) error {
	switch {
	case a.stopping.Load():
		return errors.New("it is shutting down")
	case a.cluster != nil && !a.cluster.Present(), a.Registry.InTouch(ctx) != nil:
		return errors.New("it cannot reach its database")
	}
	return nil
}

// inTouch keeps a replica from acting on what another has changed since. A client's
// request may be a second behind. A person's sees all that they have just done elsewhere.
func (a *App) inTouch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var err error
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, "/mcp"):
			err = a.Registry.InTouch(r.Context())
		case path != "/healthz" && path != "/readyz" && path != "/metrics":
			err = a.Registry.Sync(r.Context())
		}
		if err != nil {
			w.Header().Set("Retry-After", "1")
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func probed(w http.ResponseWriter, fault error) {
	if fault != nil {
		http.Error(w, fault.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, "ok\n")
}
