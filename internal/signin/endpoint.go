package signin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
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
				w.Header().Set("Retry-After", "2")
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

// A throttle bounds what each address, and all together, can make the gateway
// store or fetch without a key.
type throttle struct {
	mu        sync.Mutex
	all       *rate.Limiter
	addresses map[netip.Prefix]*rate.Limiter
}

var errThrottled = bad("temporarily_unavailable", "there are too many requests; try again in a few seconds").as(http.StatusTooManyRequests)

func (t *throttle) admit(r *http.Request) error {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	addr, _ := netip.ParseAddr(host)
	network, _ := addr.Unmap().Prefix(min(addr.Unmap().BitLen(), 64))
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.all == nil {
		t.all = rate.NewLimiter(5, 1000)
	}
	if t.addresses == nil || len(t.addresses) >= 10_000 {
		t.addresses = map[netip.Prefix]*rate.Limiter{}
	}
	if t.addresses[network] == nil {
		t.addresses[network] = rate.NewLimiter(rate.Every(2*time.Second), 60)
	}
	if !t.addresses[network].Allow() || !t.all.Allow() {
		return errThrottled
	}
	return nil
}
