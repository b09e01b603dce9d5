package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

const hookSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

func hooked(url string) string {
	return approving + fmt.Sprintf("approvals: {wait: 1ms, webhook: {url: %q, secret: %q}}", url, hookSecret)
}

func TestTheWebhookIsSignedRetriedAndNotRedirected(t *testing.T) {
	t.Parallel()
	verifier, err := webhooks.NewWebhook(hookSecret)
	if err != nil {
		t.Fatal(err)
	}
	var tries atomic.Int64
	events := make(chan JSON, 8)
	url := mcptest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := verifier.Verify(body, r.Header); err != nil || r.URL.Path != "/hooks/T0kenInThePath" {
			t.Errorf("%s: %v", r.URL, err)
		}
		if events <- JSON(body).With("header", jsonf("%q", r.Header.Get("Webhook-Id"))); tries.Add(1) == 1 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(http.StatusTemporaryRedirect)
			fmt.Fprintf(w, "moved from %s", r.URL.Path)
		}
	}))
	g, _ := governed(t, mcptest.ModernHTTP, hooked(url+"/hooks/T0kenInThePath"))
	id := jsonf("%q", file(t, g.Peer(modern, ""), run.With("arguments", `{"iban":"private"}`)))
	for range 2 {
		event := <-events
		event.Want(t, "type", `"approval.requested"`)
		event.Want(t, "header", id)
		event.Want(t, "data id", id)
		event.Want(t, "data name", `"run"`)
		event.Want(t, "data arguments", "")
	}
	log := fmt.Sprint(&g.Log, g.Records())
	if !strings.Contains(log, "not delivered") || strings.Contains(log, "T0ken") || strings.Contains(log, hookSecret[6:]) || strings.Contains(log, "private") {
		t.Errorf("logged %s", log)
	}
}

func TestAWebhookSetAtRunTimeObeysTheGuard(t *testing.T) {
	t.Parallel()
	url := mcptest.Listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the webhook was reached") }))
	g, _ := governed(t, mcptest.ModernHTTP, approving)
	status, answer := g.API(g.Admin, "PATCH", "/workspaces/default/settings", jsonf(`{"approvals":{"webhook":{"url":%q,"secret":%q}}}`, url, hookSecret))
	if status/100 != 4 || !strings.Contains(string(answer), "webhook") {
		t.Errorf("got %d %s", status, answer)
	}
}

func TestACallerCannotFloodTheWebhook(t *testing.T) {
	t.Parallel()
	var announced atomic.Int64
	g, _ := governed(t, mcptest.ModernHTTP, hooked(mcptest.Listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { announced.Add(1) }))))
	p := g.Peer(modern, "")
	for i := range 100 {
		call := run.With("arguments", jsonf(`{"i":%d}`, i))
		manage(t, g, "POST", "/approvals/"+file(t, p, call)+"/deny", "{}")
		wantRefusal(t, p.Call("tools/call", call), "approve", "was denied")
	}
	wantRefusal(t, p.Call("tools/call", run), "approve", "100 calls of this key are held")
	mcptest.Eventually(t, "all are announced", func() bool { return announced.Load() >= 100 })
	if g.Stop(); announced.Load() != 100 {
		t.Errorf("%d announcements", announced.Load())
	}
}
