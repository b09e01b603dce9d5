package endpoint

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Gate turns away the requests that a web page could have made a browser send.
type Gate struct {
	// hosts are the names, besides localhost, by which the gateway is reached.
	// An IP address needs no entry, because DNS rebinding needs a name.
	hosts []string
	// origins are the web pages, besides the gateway's own, that may call it.
	origins []string
}

// NewGate returns the gate for a gateway with the given base URLs.
func NewGate(ownURLs, hosts, origins []string) *Gate {
	g := &Gate{slices.Clone(hosts), slices.Clone(origins)}
	for _, own := range ownURLs {
		if u, err := url.Parse(strings.ToLower(own)); err == nil {
			g.hosts, g.origins = append(g.hosts, u.Hostname()), append(g.origins, u.Scheme+"://"+u.Host)
		}
	}
	return g
}

// Admit reports whether a request may go on. If not, it has been answered.
func (g *Gate) Admit(w http.ResponseWriter, r *http.Request) bool {
	if host, _ := splitHost(r.Host); !g.knows(host) {
		refuse(w, http.StatusForbidden, nil, wire.Errorf(wire.CodeInvalidRequest,
			"the Host %.128q is not allowed; if it is this gateway's name, give it as --public-url or in allowed_hosts", host))
		return false
	}
	origins := r.Header["Origin"]
	if len(origins) == 0 || isOwnOrigin(origins[0], r.Host) {
		return true
	}
	if !slices.Contains(g.origins, strings.ToLower(origins[0])) {
		refuse(w, http.StatusForbidden, nil, wire.Errorf(wire.CodeInvalidRequest,
			"the Origin %.128q is not allowed; to let that page in, list it in allowed_origins", origins[0]))
		return false
	}
	h := w.Header()
	h.Set("Vary", "Origin")
	h.Set("Access-Control-Allow-Origin", origins[0])
	h.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate")
	if r.Method != http.MethodOptions {
		return true
	}
	h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	h["Access-Control-Allow-Headers"] = r.Header["Access-Control-Request-Headers"]
	h.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return false
}

func (g *Gate) knows(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || host == "localhost" || slices.Contains(g.hosts, host)
}

func splitHost(hostport string) (host, port string) {
	host, port, err := net.SplitHostPort(hostport)
	if err != nil {
		host = strings.Trim(hostport, "[]")
	}
	return strings.TrimSuffix(strings.ToLower(host), "."), port
}

func isOwnOrigin(origin, requestHost string) bool {
	u, err := url.Parse(origin)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return false
	}
	host, port := splitHost(u.Host)
	ownHost, ownPort := splitHost(requestHost)
	return port == ownPort && (host == ownHost || isLoopback(host) && isLoopback(ownHost))
}

// isLoopback reports whether a host name or address can only mean this machine.
func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
