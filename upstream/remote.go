package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/version"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A remote makes the HTTP requests of both HTTP transports.
type remote struct {
	transport    http.RoundTripper
	url          atomic.Pointer[url.URL]
	header       http.Header // for every request
	confidential bool
}

func (r *remote) init(c *Conn) error {
	u, err := egress.ParseURL(c.server.URL)
	if err != nil {
		return err
	}
	r.transport = c.opts.Client.Transport
	r.confidential = c.confidential
	r.header = http.Header{"User-Agent": {version.Name + "/" + version.String()}}
	if u.User != nil {
		r.header.Set("Authorization", basicAuth(u))
	}
	for name, values := range c.server.Header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return &failure.Failure{Reason: failure.AuthRequired, Detail: "a configured header holds a character that HTTP forbids"}
		}
		r.header[http.CanonicalHeaderKey(name)] = values
	}
	// These are the transport's to set.
	for _, name := range []string{"Accept-Encoding", wire.HeaderVersion, wire.HeaderSession} {
		delete(r.header, name)
	}
	r.header["Accept"] = []string{"application/json, text/event-stream"}
	r.header["Content-Type"] = jsonType
	u.User = nil
	r.url.Store(u)
	return nil
}

// forStream returns a copy of h that suits a GET.
func forStream(h http.Header) http.Header {
	h = maps.Clone(h)
	h["Accept"] = eventsType
	delete(h, "Content-Type")
	return h
}

var (
	jsonType   = []string{"application/json"}
	eventsType = []string{"text/event-stream"}
)

const maxRedirects = 5

// do sends a request with m, if not nil, as its body. It returns only a 2xx
// response. It follows the redirects that keep the origin and the method:
// elsewhere the credentials may not go, and a GET would lose the message.
func (r *remote) do(ctx context.Context, method string, u *url.URL, header http.Header, m *wire.Message) (*http.Response, error) {
	if r.confidential {
		ctx = egress.Confidential(ctx)
	}
	for hops := 0; ; hops++ {
		req := (&http.Request{Method: method, URL: u, Header: header}).WithContext(ctx)
		if host := header["Host"]; len(host) > 0 {
			req.Host = host[0]
		}
		if m != nil {
			req.Body, req.ContentLength = newBody(m)
			if header["Idempotency-Key"] == nil && header["X-Idempotency-Key"] == nil {
				// Without those headers, net/http resends only what provably was not sent.
				req.GetBody = func() (io.ReadCloser, error) { body, _ := newBody(m); return body, nil }
			}
		}
		resp, err := r.transport.RoundTrip(req)
		if err != nil {
			return nil, explain(ctx, err)
		}
		if resp.Request = req; resp.StatusCode/100 == 2 {
			return resp, nil
		}
		refused := refuse(resp, m)
		target, err := u.Parse(resp.Header.Get("Location"))
		if resp.StatusCode/100 != 3 || err != nil || resp.Header.Get("Location") == "" {
			return nil, refused
		}
		keepsMethod := resp.StatusCode >= http.StatusTemporaryRedirect || method == http.MethodGet
		if target = sameOrigin(u, target); target == nil || !keepsMethod || hops == maxRedirects {
			return nil, redirected(resp, u)
		}
		// Only a lasting move of the endpoint is kept. GET may lead to a login
		// page, and a temporary redirect may be good for one request.
		slashOnly := strings.TrimSuffix(u.Path, "/") == strings.TrimSuffix(target.Path, "/") && u.RawQuery == target.RawQuery
		if method == http.MethodPost && (slashOnly || resp.StatusCode == http.StatusPermanentRedirect) {
			r.url.CompareAndSwap(u, target)
		}
		u = target
	}
}

// explain gives the error of a failed round trip.
func explain(ctx context.Context, err error) error {
	op, _ := errors.AsType[*net.OpError](err)
	if ctx.Err() != nil {
		err = context.Cause(ctx) // which HTTP/2 leaves out
	}
	if op != nil && (op.Op == "dial" || op.Op == "proxyconnect") {
		return unsent(err)
	}
	return err
}

// sameOrigin returns target if it has u's origin, and otherwise nil. A server
// behind a TLS proxy often writes http for its own https, which is mended.
func sameOrigin(u, target *url.URL) *url.URL {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	same := strings.EqualFold(u.Hostname(), target.Hostname()) && u.Scheme == target.Scheme && port(u) == port(target)
	if !same && (u.Scheme != "https" || target.Scheme != "http" || !strings.EqualFold(u.Host, target.Host)) {
		return nil
	}
	mended := *target
	mended.Scheme, mended.Host, mended.User = u.Scheme, u.Host, nil
	return &mended
}

// redirected explains a redirect that is not followed.
func redirected(resp *http.Response, from *url.URL) error {
	target, _ := from.Parse(resp.Header.Get("Location"))
	if _, err := netip.ParseAddr(target.Hostname()); err == nil && sameOrigin(from, target) == nil && egress.IsBlockedIP(target.Hostname()) {
		return &failure.Failure{
			Reason: failure.BlockedHost,
			Status: resp.StatusCode,
			Detail: fmt.Sprintf("it redirects to %s://%s, which is not a public address", target.Scheme, target.Host),
			Remedy: "Check the URL.",
		}
	}
	return &failure.Failure{
		Reason: failure.BadResponse,
		Status: resp.StatusCode,
		Detail: fmt.Sprintf("HTTP %d redirects to a URL on %s://%s", resp.StatusCode, target.Scheme, target.Host),
		Remedy: "Use the URL that it redirects to. Only redirects that keep the origin and the method are followed.",
	}
}

// refuse consumes a response with an error status. A JSON-RPC error that is
// plainly the server's answer to m comes back as that.
func refuse(resp *http.Response, m *wire.Message) error {
	defer resp.Body.Close()
	stalled := time.AfterFunc(time.Second, func() { resp.Body.Close() })
	defer stalled.Stop()
	r := &refusal{StatusError: failure.FromResponse(resp)}

	body := r.Body
	events := wire.NewReader(bytes.NewReader(body), len(body))
	defer events.Release()
	if event, err := events.Event(); err == nil {
		body = event.Data.B
	}
	answer, _ := wire.Parse(body)
	if r.rpc = answer.Error; r.rpc == nil || m == nil || !bytes.Equal(answer.ID, m.ID) {
		return r
	}
	r.addressed = true
	switch r.Code {
	case http.StatusBadRequest, http.StatusNotFound:
		switch r.rpc.Code {
		case wire.CodeMethodNotFound, wire.CodeInvalidParams, wire.CodeResourceNotFound, wire.CodeMissingCapability:
			if m.Method != "initialize" { // there, the status decides on trying SSE
				return r.rpc
			}
		}
	case http.StatusUnprocessableEntity, http.StatusInternalServerError:
		if m.Method != "server/discover" {
			return r.rpc
		}
	}
	return r
}

// discard reads what little a response should hold, so that its connection is kept.
func discard(resp *http.Response) {
	defer resp.Body.Close()
	if resp.ContentLength > 0 && resp.ContentLength <= 4096 {
		stalled := time.AfterFunc(time.Second, func() { resp.Body.Close() })
		defer stalled.Stop()
		_, _ = io.Copy(io.Discard, resp.Body)
	}
}
