package endpoint_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const acknowledged = "notifications/subscriptions/acknowledged"

// subscribe subscribes to the note in the client's era, and returns the stream of its news.
func subscribe(t *testing.T, g *gatewaytest.Gateway, c Client) (*Peer, *gatewaytest.Stream) {
	t.Helper()
	p := g.Peer(c, "")
	if c.Version != wire.Modern {
		p.Call("resources/subscribe", jsonf(`{"uri":%q}`, note)).Want(t, "result", "{}")
		return p, p.Get()
	}
	filter := jsonf(`{"toolsListChanged":true,"resourceSubscriptions":[%q]}`, note)
	s := p.Start("subscriptions/listen", jsonf(`{"notifications":%s}`, filter))
	s.Next().Want(t, "params notifications", filter)
	return p, s
}

func TestSubscriptionOutlivesItsServer(t *testing.T) {
	t.Parallel()
	for _, f := range []mcptest.Flavor{mcptest.ModernHTTP, mcptest.LegacyHTTP, mcptest.SSE} {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			var current atomic.Pointer[http.Handler]
			first := mcptest.Sample(f)
			current.Store(new(f.Handler(first)))
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*current.Load()).ServeHTTP(w, r) }))
			t.Cleanup(server.Close)
			g := gatewaytest.Start(t, only(mcptest.Entry{URL: server.URL}))
			var streams []*gatewaytest.Stream
			for _, c := range eras {
				_, s := subscribe(t, g, c)
				streams = append(streams, s)
			}

			current.Store(new(f.Handler(mcptest.Sample(f))))
			server.CloseClientConnections()
			for session := range first.Sessions() {
				session.Close()
			}
			toucher := g.Peer(modern, "")
			for _, s := range streams {
				touchUntilUpdated(t, toucher, s).Want(t, "params uri", jsonf("%q", note))
			}

			// The edit is told apart by a tool, whose arrival follows any old update.
			edited := mcptest.Sample(f)
			edited.RemoveTools("grow")
			g.WriteConfig(only(mcptest.Entry{URL: mcptest.Listen(t, f.Handler(edited))}))
			for _, s := range streams {
				s.Until("notifications/tools/list_changed")
				touchUntilUpdated(t, toucher, s).Want(t, "params uri", jsonf("%q", note))
			}
			g.Stop()
		})
	}
}

// subscribable is a legacy server that reports the requests about subscriptions.
func subscribable(requests chan<- string) Script {
	report := func(what string) func(*Call) JSON {
		return func(c *Call) JSON {
			if uri := c.Params.Text("uri"); uri != mcptest.NoteURI {
				return gatewaytest.Failure(wire.CodeResourceNotFound, "not found", jsonf(`{"uri":%q}`, uri))
			}
			requests <- what
			return "{}"
		}
	}
	return Script{
		Capabilities: `{"resources":{"subscribe":true}}`,
		Methods:      map[string]func(*Call) JSON{"resources/subscribe": report("subscribe"), "resources/unsubscribe": report("unsubscribe")},
	}
}

func TestServerLearnsThatASubscriptionHasEnded(t *testing.T) {
	t.Parallel()
	requests := make(chan string, 64)
	g := startScript(t, mcptest.LegacyHTTP, subscribable(requests))
	p := g.Peer(legacy, "")
	for range 10 {
		for _, step := range []string{"subscribe", "unsubscribe"} {
			p.Call("resources/"+step, jsonf(`{"uri":%q}`, note)).Want(t, "result", "{}")
			if got := receive(t, requests); got != step {
				t.Fatalf("the server was asked to %s, and not to %s", got, step)
			}
		}
	}
	_, listening := subscribe(t, g, modern)
	listening.Close()
	if got := receive(t, requests) + " " + receive(t, requests); got != "subscribe unsubscribe" {
		t.Errorf("a listen request made the server %s", got)
	}
}

func TestListenGrantsOnlyWhatServersTake(t *testing.T) {
	t.Parallel()
	g := startScript(t, mcptest.LegacyHTTP, subscribable(make(chan string, 8)))
	p := g.Peer(modern, "")
	s := p.Start("subscriptions/listen", jsonf(`{"notifications":{"promptsListChanged":false,"resourceSubscriptions":["ext+s+a:b",%[1]q,"a:b",%[1]q]}}`, note))
	first := s.Until(acknowledged)
	first.Want(t, "params notifications", jsonf(`{"resourceSubscriptions":[%q]}`, note))
	first.Want(t, "params _meta "+wire.MetaSubscriptionID, "1")

	p.Call("subscriptions/listen", "").WantError(t, wire.CodeInvalidParams, "must be an object")
	var many []string
	for i := range 1001 {
		many = append(many, fmt.Sprint(i))
	}
	p.Call("subscriptions/listen", jsonf(`{"notifications":{"resourceSubscriptions":%s}}`, wire.Strings(many))).WantError(t, wire.CodeInvalidParams, "at most 1000")
	for _, uri := range []string{"ext+s+a:b", "a:b"} {
		g.Peer(legacy, "").Call("resources/subscribe", jsonf(`{"uri":%q}`, uri)).WantError(t, wire.CodeResourceNotFound, "not found")
	}

	// A response tells the client that the gateway, and not the network, ended it.
	g.Stop()
	s.Response().Want(t, "result _meta "+wire.MetaSubscriptionID, "1")
}

func TestSlowServerKeepsItsSubscription(t *testing.T) {
	t.Parallel()
	started := make(chan struct{})
	server := mcptest.ModernHTTP.Handler(mcptest.Sample(mcptest.ModernHTTP))
	g := gatewaytest.Start(t, only(mcptest.Entry{URL: mcptest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(wire.HeaderMethod) == "tools/list" {
			select {
			case <-started:
			case <-t.Context().Done():
			}
		}
		server.ServeHTTP(w, r)
	}))}))
	p, s := subscribe(t, g, modern)
	close(started)
	touchUntilUpdated(t, p, s).Want(t, "params _meta "+wire.MetaSubscriptionID, "1")
}

func TestListChangesReachThoseWhoAsked(t *testing.T) {
	t.Parallel()
	for _, f := range []mcptest.Flavor{mcptest.ModernHTTP, mcptest.LegacyStdio} {
		g := startSample(t, f)
		p, listening := subscribe(t, g, modern)
		_, session := subscribe(t, g, legacy)
		uninterested := p.Start("subscriptions/listen", `{"notifications":{"promptsListChanged":true}}`)
		p.Call("tools/call", sample("grow", "fresh"))
		listening.Until("notifications/tools/list_changed").Want(t, "params _meta "+wire.MetaSubscriptionID, "1")
		session.Until("notifications/tools/list_changed")
		if list := p.Call("tools/list", ""); !strings.Contains(string(list), `"ext_s_fresh"`) {
			t.Errorf("%s: the list is still %s", f, list)
		}
		if g.Stop(); len(uninterested.Rest()) != 2 {
			t.Errorf("%s: a listener for prompts got more than its acknowledgement and response", f)
		}
	}
}
