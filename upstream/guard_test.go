package upstream_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

const secret = "s3cr3t-0f-the-server"

// A fakeNetwork resolves every name to one address, and connects to nothing.
type fakeNetwork struct {
	address        string
	stall          <-chan struct{} // if set, a dial waits for it
	lookups, dials journal
}

func (n *fakeNetwork) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	n.lookups.add("lookup")
	return []netip.Addr{netip.MustParseAddr(n.address)}, nil
}

func (n *fakeNetwork) client() *http.Client {
	direct := func(*http.Request) (*url.URL, error) { return nil, nil }
	return egress.Guard{Resolver: n, Proxy: direct, Dial: func(_ context.Context, _, address string) (net.Conn, error) {
		if n.dials.add(address); n.stall != nil {
			<-n.stall
		}
		return nil, syscall.ECONNREFUSED
	}}.Client()
}

const publicAddress = "93.184.216.34"

func TestURLsAreGuardedByDefault(t *testing.T) {
	each(t, map[string]*upstream.Options{
		"no options":                   nil,
		"a client without a transport": {Client: &http.Client{}},
	}, func(t *testing.T, o *upstream.Options) {
		server, seen := serve(t, modern(nil))
		_, err := upstream.Connect(t.Context(), server, o)
		contains(t, failed(t, err, failure.BlockedHost).AllowEntry, "127.0.0.1:")
		equal(t, "requests", seen.String(), "")
	})
}

func TestABlockedHostCostsOneLookup(t *testing.T) {
	t.Parallel()
	n := &fakeNetwork{address: "10.0.0.1"}
	err := try(t, open(t, upstream.Server{URL: "https://mcp.example.com"}, upstream.Options{Client: n.client()}), "echo")
	equal(t, "may have run", failed(t, err, failure.BlockedHost).MayHaveRun, false)
	equal(t, "lookups", n.lookups.String(), "lookup")
	equal(t, "dials", n.dials.String(), "")
}

func TestAConnectTimeoutCostsOneDial(t *testing.T) {
	t.Parallel()
	n := &fakeNetwork{address: publicAddress, stall: t.Context().Done()}
	o := upstream.Options{Client: n.client(), ConnectTimeout: 3 * brief, ProbeTimeout: 1}
	err := try(t, open(t, upstream.Server{URL: "https://mcp.example.com"}, o), "echo")
	equal(t, "may have run", failed(t, err, failure.Timeout).MayHaveRun, false)
	n.dials.await(t, publicAddress)
	equal(t, "dials", n.dials.String(), publicAddress+":443")
}

func TestCredentialsNeverGoOverPlainHTTPToAPublicAddress(t *testing.T) {
	type target struct {
		server upstream.Server
		dialed bool
	}
	const plain = "http://mcp.example.com/"
	key := http.Header{"X-Key": {secret}}
	each(t, map[string]target{
		"header":    {upstream.Server{URL: plain, Header: key}, false},
		"userinfo":  {upstream.Server{URL: "http://me:" + secret + "@mcp.example.com/"}, false},
		"query":     {upstream.Server{URL: plain + "?apiKey=" + secret}, false},
		"path":      {upstream.Server{URL: plain + secret, Secrets: []string{secret}}, false},
		"anonymous": {upstream.Server{URL: plain + "?team=a"}, true},
		"https":     {upstream.Server{URL: "https://mcp.example.com/", Header: key}, true},
	}, func(t *testing.T, c target) {
		n := &fakeNetwork{address: publicAddress}
		err := try(t, open(t, c.server, upstream.Options{Client: n.client()}), "echo")
		failed(t, err, map[bool]failure.Reason{true: failure.Unreachable, false: failure.BlockedHost}[c.dialed])
		equal(t, "dialed", n.dials.String() != "", c.dialed)
	})
}

func TestErrorsHoldNoSecrets(t *testing.T) {
	withData := reply(200, jsonMedia, `{"jsonrpc":"2.0","id":$id,"error":{"code":1,"message":"no","data":{"key":"`+secret+`"}}}`)
	each(t, map[string]script{
		"refusal":         {"*": reply(401, "text/plain", "who is "+secret)},
		"handshake error": {"*": rpcError(200, -32603, "who is "+secret)},
		"call error":      modern(script{"tools/call": rpcError(200, -32603, "who is "+secret)}),
		"error data":      modern(script{"tools/call": withData}),
		"revisions":       {"*": unsupported(secret)},
		"redirect":        {"*": redirect(307, "https://"+secret+".invalid/")},
	}, func(t *testing.T, s script) {
		server, _ := serve(t, s)
		for _, server := range []upstream.Server{
			{URL: server.URL, Header: http.Header{"Authorization": {"Bearer " + secret}}},
			{URL: server.URL + "/" + secret},
			{URL: server.URL + "?k=" + secret},
			{URL: strings.Replace(server.URL, "//", "//me:"+secret+"@", 1)},
		} {
			err := try(t, open(t, server, upstream.Options{}), "echo")
			encoded, _ := json.Marshal(err)
			if all := fmt.Sprintf("%+v %s", err, encoded); strings.Contains(all, secret) || !strings.Contains(all, "[redacted]") {
				t.Errorf("got %s", all)
			}
		}
	})
}

func TestRedirectsKeepTheOriginAndTheMethod(t *testing.T) {
	t.Parallel()
	elsewhere, reached := serve(t, modern(nil))
	for _, c := range []struct {
		code     int
		to, want string
	}{
		{307, "/mcp/", "/mcp /mcp/ /mcp/"},
		{308, "/v2", "/mcp /v2 /v2"},
		{307, "/once", "/mcp /once /mcp /once"},
		{302, "/v2", "/mcp bad_response"},
		{307, "/mcp", strings.Repeat("/mcp ", 6) + "bad_response"},
		{307, elsewhere.URL, "/mcp blocked_host"},
	} {
		var paths journal
		server, _ := serve(t, script{"*": func(x *turn) {
			if paths.add(x.r.URL.Path); x.r.URL.Path == "/mcp" {
				redirect(c.code, c.to)(x)
			} else {
				modern(nil).play(x)
			}
		}})
		if f := failure.Classify(try(t, open(t, server, upstream.Options{}), "echo")); f != nil {
			paths.add(string(f.Reason))
		}
		equal(t, fmt.Sprint(c.code, " to ", c.to), paths.String(), c.want)
	}
	equal(t, "requests to another origin", reached.String(), "")
}
