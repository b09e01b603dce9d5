package signin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

const maxRequest = 64 << 10

// A fault is an OAuth error (RFC 6749, sections 4.1.2.1 and 5.2), or what a page shows.
type fault struct {
	status      int
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (f *fault) Error() string { return f.Description }

// bad returns a fault. Its description may hold only the ASCII that OAuth allows.
func bad(code, format string, args ...any) *fault {
	return &fault{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

func (f *fault) as(status int) *fault { return &fault{status, f.Code, f.Description} }

func (s *Service) faultOf(r *http.Request, err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	} else if r.Context().Err() == nil {
		s.Log.Error("a sign-in request failed", "path", r.Pattern, "error", err)
	}
	return bad("server_error", "the request failed; the gateway's log says why").as(http.StatusInternalServerError)
}

// endpoint serves a route that programs call.
func (s *Service) endpoint(handle func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
		w.Header().Set("Cache-Control", "no-store")
		if err := handle(w, r); err != nil {
			f := s.faultOf(r, err)
			switch {
			case f.Code == "invalid_client":
				w.Header().Set("WWW-Authenticate", `Basic realm="mcp-gateway"`)
			case f.status == http.StatusTooManyRequests:
				w.Header().Set("Retry-After", "10")
			}
			reply(w, f.status, f)
		}
	})
}

func reply[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", cmp.Or(w.Header().Get("Content-Type"), "application/json"))
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a failed write has nobody to be reported to
}
