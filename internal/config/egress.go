package config

import (
	"cmp"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/mcpgateway/mcp-gateway/egress"
)

// Egress is the file's rules for outbound requests. The zero value admits
// public addresses only.
type Egress struct {
	allow               []egress.Allow
	httpsOnly           bool
	roots               *x509.CertPool // nil for the system's alone
	proxy               string         // "" for the environment's
	unsafeProxyResolves bool
}

// Guard returns the guard for one server of the file. Beyond the allow list it
// admits that server's host and port, if the host is an IP literal or
// localhost. For a URL from anywhere else, pass the zero Server.
func (e Egress) Guard(s Server) egress.Guard {
	g := egress.Guard{
		Allow:               slices.Clone(e.allow),
		HTTPSOnly:           e.httpsOnly,
		RootCAs:             e.roots,
		UnsafeProxyResolves: e.unsafeProxyResolves,
	}
	if u, err := egress.ParseURL(s.URL); err == nil {
		if own, ok := egress.AllowLiteral(u); ok {
			g.Allow = append(g.Allow, own)
		}
	}
	if e.proxy != "" {
		noProxy := cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))
		choose := (&httpproxy.Config{HTTPProxy: e.proxy, HTTPSProxy: e.proxy, NoProxy: noProxy}).ProxyFunc()
		g.Proxy = func(r *http.Request) (*url.URL, error) { return choose(r.URL) }
	}
	return g
}

// Equal reports whether e and o give the same guards.
func (e Egress) Equal(o Egress) bool {
	return slices.Equal(e.allow, o.allow) && e.httpsOnly == o.httpsOnly && e.roots.Equal(o.roots) &&
		e.proxy == o.proxy && e.unsafeProxyResolves == o.unsafeProxyResolves
}

func (r *reader) egress(n *node) Egress {
	r.known(n, "allow", "https_only", "ca_file", "proxy", "unsafe_proxy_resolves")
	e := Egress{
		httpsOnly:           r.flag(n.get("https_only")),
		unsafeProxyResolves: r.flag(n.get("unsafe_proxy_resolves")),
	}
	for _, item := range r.scalars(n.get("allow")) {
		allow, err := egress.ParseAllow(r.setting(item))
		if err != nil {
			r.fail(item, "%v", err)
		}
		e.allow = append(e.allow, allow)
	}
	if ca := given(n.get("ca_file")); ca != nil {
		e.roots = r.roots(ca)
	}
	if e.proxy = r.setting(n.get("proxy")); e.proxy != "" {
		if !strings.Contains(e.proxy, "://") {
			e.proxy = "http://" + e.proxy
		}
		if checkURL(e.proxy) != nil {
			r.fail(n.get("proxy"), `"proxy" must be an http or https URL, such as http://proxy.corp:3128`)
		}
	}
	return e
}

// roots returns the system's certificate authorities and those of a PEM file.
func (r *reader) roots(n *node) *x509.CertPool {
	x := &expansion{file: r.file}
	pem, ok := x.readFile("ca_file", r.path(n))
	if !ok {
		r.fail(n, "%v", x.problem())
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM([]byte(pem)) {
		r.fail(n, "the ca_file holds no PEM certificate")
	}
	return pool
}
