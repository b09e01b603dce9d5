//go:build linux

package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"sync"

	"github.com/mcpgateway/mcp-gateway/egress"
)

// The forwarders that this program can be, each named by its first argument.
const (
	plainProxy   = "proxy"
	guardedProxy = "egress"
	relay        = "upstream"
)

func runForwarder(name, upstream, caFile string) error {
	target, err := url.Parse(upstream)
	if err != nil {
		return err
	}
	ca, err := os.ReadFile(caFile)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	allow, _ := egress.AllowLiteral(target)
	guard := egress.Guard{Allow: []egress.Allow{allow}, RootCAs: roots}

	var handler http.HandlerFunc
	switch name {
	case plainProxy:
		handler = newProxy(target, &http.Transport{MaxIdleConnsPerHost: 256, TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true})
	case guardedProxy:
		handler = newProxy(target, guard.Client().Transport)
	case relay:
		handler = newRelay(upstream, guard.Client())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("%s at http://%s/mcp\n", name, listener.Addr())
	return http.Serve(listener, handler)
}

// newProxy is the yardstick: the standard library's reverse proxy, with pooled
// connections and buffers.
func newProxy(target *url.URL, transport http.RoundTripper) http.HandlerFunc {
	proxy := &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = target, "" },
		Transport:  transport,
		BufferPool: &buffers{},
	}
	return func(w http.ResponseWriter, r *http.Request) {
		// Otherwise an early flush closes the request's body under the transport.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	}
}

type buffers struct{ pool sync.Pool }

type buffer = [32 << 10]byte

func (b *buffers) Get() []byte {
	if pooled, ok := b.pool.Get().(*buffer); ok {
		return pooled[:]
	}
	return new(buffer)[:]
}

func (b *buffers) Put(p []byte) { b.pool.Put((*buffer)(p)) }
