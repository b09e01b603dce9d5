package gatewaytest

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Peer is a client that sends and sees exact bytes, where the SDK's would
// decode them. Each of its requests has the ID 1.
type Peer struct {
	URL    string
	Header http.Header // sent with each request, in place of what would be
	// Welcome is a legacy peer's result of initialize.
	Welcome JSON

	t            testing.TB
	version      string
	capabilities JSON
	client       *http.Client
	pipe         io.Writer
	piped        *Stream
}

// Peer returns a raw client, past its handshake if it has one.
func (g *Gateway) Peer(c Client, capabilities JSON) *Peer {
	g.t.Helper()
	p := &Peer{t: g.t, URL: g.URL + cmp.Or(c.Path, "/mcp"), client: g.HTTPClient(cmp.Or(c.Key, g.Key))}
	return p.greet(c, capabilities)
}

// Peer returns a raw client, all of whose requests share one Stream.
func (p *Pipe) Peer(c Client, capabilities JSON) *Peer {
	p.t.Helper()
	return (&Peer{t: p.t, pipe: p.In, piped: newStream(p.t, p.Out, "")}).greet(c, capabilities)
}

func (p *Peer) greet(c Client, capabilities JSON) *Peer {
	p.t.Helper()
	p.version, p.capabilities, p.Header = cmp.Or(c.Version, wire.Modern), cmp.Or(capabilities, "{}"), http.Header{}
	if p.version != wire.Modern {
		s := p.Start("initialize", JSONf(`{"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":"raw","version":"1"}}`, p.version, p.capabilities))
		p.Welcome = s.Response().At("result")
		p.version = p.Welcome.Text("protocolVersion")
		p.Header.Set(wire.HeaderSession, s.Header.Get(wire.HeaderSession))
		p.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	p.Header.Set(wire.HeaderVersion, p.version)
	return p
}

// As makes the peer speak a revision without a handshake, in a session unless that is "".
func (p *Peer) As(version, session string) *Peer {
	p.version = version
	p.Header.Set(wire.HeaderVersion, version)
	p.Header.Set(wire.HeaderSession, session)
	return p
}

// Call sends a request, and returns its response. See Start.
func (p *Peer) Call(method string, params JSON, meta ...string) JSON {
	p.t.Helper()
	return p.Start(method, params, meta...).Response()
}

// Start sends a request, with what its era needs and any further members of _meta.
func (p *Peer) Start(method string, params JSON, meta ...string) *Stream {
	p.t.Helper()
	header := http.Header{}
	if p.version == wire.Modern {
		meta = append(meta, string(JSONf(`%q:%q,%q:%s`, wire.MetaVersion, p.version, wire.MetaCapabilities, p.capabilities)))
		header.Set(wire.HeaderMethod, method)
		if key := wire.SubjectKey(method); key != "" {
			header.Set(wire.HeaderName, wire.EncodeHeader(params.Text(key)))
		}
	}
	if len(meta) > 0 {
		params = params.With("_meta", JSONf("{%s}", strings.Join(meta, ",")))
	}
	return p.do(http.MethodPost, JSONf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, cmp.Or(params, "{}")), header)
}

// Send sends a message as it is.
func (p *Peer) Send(message JSON) *Stream {
	p.t.Helper()
	return p.do(http.MethodPost, message, http.Header{})
}

// Answer responds to a request from the gateway.
func (p *Peer) Answer(request, result JSON) {
	p.t.Helper()
	p.Send(JSONf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.At("id"), result))
}

// Get opens a legacy session's own stream.
func (p *Peer) Get() *Stream {
	p.t.Helper()
	return p.do(http.MethodGet, "", http.Header{})
}

// Delete ends a legacy session.
func (p *Peer) Delete() *Stream {
	p.t.Helper()
	return p.do(http.MethodDelete, "", http.Header{})
}

func (p *Peer) do(method string, body JSON, header http.Header) *Stream {
	p.t.Helper()
	if p.pipe != nil {
		if _, err := io.WriteString(p.pipe, strings.ReplaceAll(string(body), "\n", " ")+"\n"); err != nil {
			p.t.Fatal(err)
		}
		return p.piped
	}
	req, err := http.NewRequestWithContext(p.t.Context(), method, p.URL, strings.NewReader(string(body)))
	if err != nil {
		p.t.Fatal(err)
	}
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	header["Idempotency-Key"] = nil // sends nothing, but allows a retry if a restart closed an idle connection
	maps.Copy(header, p.Header)
	req.Header, req.Host = header, header.Get("Host")
	resp, err := p.client.Do(req) //nolint:bodyclose // the stream closes it
	if err != nil {
		p.t.Fatal(err)
	}
	prefix := ""
	if resp.Header.Get("Content-Type") == "text/event-stream" {
		prefix = "data:"
	}
	s := newStream(p.t, resp.Body, prefix)
	s.Status, s.Header = resp.StatusCode, resp.Header
	return s
}
