package upstream_test

import (
	"testing"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// provoke calls a tool until the word is heard once more, since a stream may
// open later than the request that needs it.
func provoke(t *testing.T, conn *upstream.Conn, tool string, heard *journal, word string) {
	t.Helper()
	before := heard.count(word)
	mcptest.Eventually(t, word+" is heard", func() bool {
		_, _ = conn.Call(t.Context(), toolRequest(tool, "extra")) // a link may be ending
		return heard.count(word) > before
	})
}

func TestSubscriptionsOutliveTheirLink(t *testing.T) {
	eachFlavor(t, func(t *testing.T, _ mcptest.Flavor, server upstream.Server) {
		var heard journal
		conn := open(t, server, upstream.Options{})
		stop, err := conn.Subscribe(t.Context(), mcptest.NoteURI, func(upstream.Object) { heard.add("stopped") })
		must(t, err)
		_, err = conn.Subscribe(t.Context(), mcptest.NoteURI, func(p upstream.Object) { heard.add(p.Text("uri")) })
		must(t, err)
		stop()
		provoke(t, conn, "touch", &heard, mcptest.NoteURI)
		conn.Suspend()
		run(t, conn, "echo", "")
		provoke(t, conn, "touch", &heard, mcptest.NoteURI)
		equal(t, "updates after stop", heard.count("stopped"), 0)
	})
}

func TestTheLastToStopUnsubscribes(t *testing.T) {
	t.Parallel()
	server, seen := serve(t, legacy(script{"resources/subscribe": result(`{}`), "resources/unsubscribe": result(`{}`)}))
	conn := open(t, server, upstream.Options{})
	first, err := conn.Subscribe(t.Context(), "a:", func(upstream.Object) {})
	must(t, err)
	second, err := conn.Subscribe(t.Context(), "a:", func(upstream.Object) {})
	must(t, err)
	first()
	second()
	seen.await(t, "resources/unsubscribe")
	equal(t, "subscriptions", seen.count("resources/subscribe"), 1)
}

func TestASubscriptionThatIsNotGrantedFails(t *testing.T) {
	t.Parallel()
	nothing := event(`{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"notifications":{}}}`)
	server, _ := serve(t, modern(script{"subscriptions/listen": steps(events(nothing), hang)}))
	_, err := open(t, server, upstream.Options{}).Subscribe(t.Context(), "a:", nil)
	answered(t, err, -32602)

	server, _ = serve(t, modern(script{"subscriptions/listen": hang}))
	_, err = open(t, server, upstream.Options{ConnectTimeout: brief, CallTimeout: brief}).Subscribe(t.Context(), "a:", nil)
	failed(t, err, failure.Timeout)
}

func TestListChangesAreAnnounced(t *testing.T) {
	eachFlavor(t, func(t *testing.T, _ mcptest.Flavor, server upstream.Server) {
		var heard journal
		conn := open(t, server, upstream.Options{Notify: func(method string, _ upstream.Object) { heard.add(method) }})
		provoke(t, conn, "grow", &heard, "notifications/tools/list_changed")
	})
}

func TestListenLastsUntilTheServerEndsIt(t *testing.T) {
	t.Parallel()
	notification := func(method, params string) string {
		return event(`{"jsonrpc":"2.0","method":"notifications/` + method + `","params":{` + params + `,"_meta":{"io.modelcontextprotocol/subscriptionId":$id}}}`)
	}
	stream := notification("subscriptions/acknowledged", `"notifications":{"a":true}`) + notification("x", `"n":1`) + notification("cancelled", `"requestId":$id`)
	server, _ := serve(t, modern(script{"subscriptions/listen": steps(events(stream), hang)}))
	var heard journal
	must(t, open(t, server, upstream.Options{}).Listen(t.Context(), object(`{"a":true}`), nil,
		func(granted upstream.Object) { heard.add(string(granted.JSON())) },
		func(method string, params upstream.Object) { heard.add(method + string(params.JSON())) }))
	equal(t, "heard", heard.String(), `{"a":true} notifications/x{"n":1}`)
}

func TestALegacySubscriptionSurvivesAServerRestart(t *testing.T) {
	t.Parallel()
	update := event(`{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":"a:/dir/file"}}`)
	subscribed, resubscribed := make(chan struct{}), make(chan struct{})
	server, seen := serve(t, legacy(script{
		"resources/subscribe": steps(result(`{}`), inTurn(func(*turn) {}, func(*turn) { close(resubscribed) })),
		"GET":                 inTurn(steps(events(""), until(subscribed)), status(404), steps(events(""), until(resubscribed), write(update), hang)),
	}))
	var heard journal
	_, err := open(t, server, upstream.Options{}).Subscribe(t.Context(), "a:/dir", func(p upstream.Object) { heard.add(p.Text("uri")) })
	must(t, err)
	close(subscribed)
	heard.await(t, "a:/dir/file")
	equal(t, "sessions", seen.count("notifications/initialized"), 2)
}
