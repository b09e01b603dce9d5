package upstream

import (
	"maps"
	"net/http"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A headerSet holds the headers of a link's requests. Requests share its maps,
// which a RoundTripper may not change.
type headerSet struct {
	base http.Header

	mu     sync.RWMutex
	cached map[subject]http.Header
}

type subject struct{ method, name string }

// Bounds on the cache, whose keys come from callers.
const maxCachedHeaders, maxCachedName = 256, 128

// mirroring returns the headers that repeat parts of a modern request.
func (s *headerSet) mirroring(req *Request, mirrors []wire.Mirror) http.Header {
	h := s.naming(req)
	if len(mirrors) == 0 {
		return h
	}
	h = maps.Clone(h)
	arguments := req.Params.Object("arguments")
	for _, m := range mirrors {
		if value, ok := m.Value(arguments); ok {
			h[m.Header] = []string{value}
		}
	}
	return h
}

func (s *headerSet) naming(req *Request) http.Header {
	of, key := subject{method: req.Method}, wire.SubjectKey(req.Method)
	if key != "" {
		of.name = req.Params.Text(key)
	}
	s.mu.RLock()
	h := s.cached[of]
	s.mu.RUnlock()
	if h != nil {
		return h
	}
	h = maps.Clone(s.base)
	if h[wire.HeaderMethod] = []string{of.method}; key != "" {
		h[wire.HeaderName] = []string{wire.EncodeHeader(of.name)}
	}
	if len(of.name) <= maxCachedName {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.cached == nil || len(s.cached) == maxCachedHeaders {
			s.cached = map[subject]http.Header{}
		}
		s.cached[of] = h
	}
	return h
}
