package config

import (
	"cmp"
	"crypto/x509"
	"maps"
	"net"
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
	only                map[string][]egress.Allow // the entries that name workspaces, by workspace
	httpsOnly           bool
	roots               *x509.CertPool // nil for the system's alone
	proxy               string         // "" for the environment's
	unsafeProxyResolves bool
}

// In returns the rules for one workspace.
func (e Egress) In(workspace string) Egress {
	e.allow, e.only = slices.Concat(e.allow, e.only[workspace]), nil
	return e
}

// Trusting returns the guard for a URL that the operator gave for a purpose of
// the gateway's own. It also admits that URL's host and port, whatever the host.
func (e Egress) Trusting(raw string) egress.Guard {
	g := e.Guard(Server{})
	if u, err := egress.ParseURL(raw); err == nil {
		if own, err := egress.ParseAllow(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme]))); err == nil {
			g.Allow = append(g.Allow, own)
		}
	}
	return g
}

// Guard returns the guard for one server. If the server is the file's, it also
// admits its host and port, if the host is an IP literal or localhost. For a URL
// from anywhere else, pass the zero Server.
func (e Egress) Guard(s Server) egress.Guard {
	g := egress.Guard{
		Allow:               slices.Clone(e.allow),
		HTTPSOnly:           e.httpsOnly,
		RootCAs:             e.roots,
		UnsafeProxyResolves: e.unsafeProxyResolves,
	}
	if u, err := egress.ParseURL(s.URL); err == nil && s.AddedAs == "" {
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
	return slices.Equal(e.allow, o.allow) && maps.EqualFunc(e.only, o.only, slices.Equal) && e.httpsOnly == o.httpsOnly && e.roots.Equal(o.roots) &&
		e.proxy == o.proxy && e.unsafeProxyResolves == o.unsafeProxyResolves
}

func (r *reader) egress(n *node) Egress {
	r.known(n, "allow", "https_only", "ca_file", "proxy", "unsafe_proxy_resolves")
	e := Egress{
		httpsOnly:           r.flag(n.get("https_only")),
		unsafeProxyResolves: r.flag(n.get("unsafe_proxy_resolves")),
	}
	if r.expect(n.get("allow"), list, "a list") {
		for _, item := range n.get("allow").items {
			r.allowEntry(&e, item)
		}
	}
	if ca := given(n.get("ca_file")); ca != nil {
		e.roots = r.roots(ca)
	}
	e.proxy = r.setting(n.get("proxy"))
	if e.proxy != "" {
		if !strings.Contains(e.proxy, "://") {
			e.proxy = "http://" + e.proxy
		}
		if checkURL(e.proxy) != nil {
			r.fail(n.get("proxy"), `"proxy" must be an http or https URL, such as http://proxy.corp:3128`)
		}
	}
	return e
}

// allowEntry reads a host, or a mapping of one and the workspaces that it is for.
func (r *reader) allowEntry(e *Egress, item *node) {
	var entry struct {
		Host       string   `json:"host"`
		Workspaces []string `json:"workspaces"`
	}
	host := item
	if item.is(mapping) {
		decode(r, item, &entry)
		if entry.Host == "" || len(entry.Workspaces) == 0 {
			r.fail(item, `an entry of "allow" is a host in quotes, or has "host" and "workspaces"`)
			return
		}
		host = item.get("host")
	}
	allow, err := egress.ParseAllow(r.setting(host))
	if err != nil {
		r.fail(host, "%v", err)
	}
	if entry.Workspaces == nil {
		e.allow = append(e.allow, allow)
	} else if e.only == nil {
		e.only = map[string][]egress.Allow{}
	}
	for _, workspace := range entry.Workspaces {
		r.check(item.get("workspaces"), CheckName(workspace))
		e.only[workspace] = append(e.only[workspace], allow)
	}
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
