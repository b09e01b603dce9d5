package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

var screenshots = flag.String("screenshots", "", "save a picture of each state of the console in this `directory`")

const (
	violations = `async () => (await axe.run({resultTypes: ["violations"], preload: false})).violations
		.filter(v => ["serious", "critical"].includes(v.impact))
		.flatMap(v => v.nodes.map(n => v.id + ": " + n.html + "\n" + n.failureSummary))`
	overflow = `() => document.documentElement.scrollWidth - document.documentElement.clientWidth`
)

// inspect checks that the page, as it stands, fits each screen and satisfies axe-core.
func (b *browser) inspect(state string) {
	b.t.Helper()
	axe, err := os.ReadFile(axeCore)
	if err != nil {
		b.t.Fatal(err)
	}
	must(b, chromedp.Evaluate[chromedp.Void](string(axe)))
	for _, screen := range []struct {
		width  int64
		scheme string
		axe    bool
	}{
		{360, "light", true}, {360, "dark", true},
		{720, "dark", false}, {900, "light", false}, // the narrowest with tables, and with the side bar
		{1280, "dark", true}, {1280, "light", true},
	} {
		name := fmt.Sprintf("%s-%d-%s", state, screen.width, screen.scheme)
		must(b, chromedp.EmulateViewport(screen.width, 800))
		command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		if pixels := must(b, script[int](overflow)); pixels > 0 {
			b.t.Errorf("%s is %d pixels too wide", name, pixels)
		}
		if screen.axe {
			for _, violation := range must(b, script[[]string](violations)) {
				b.t.Errorf("%s: %s", name, violation)
			}
		}
		if *screenshots != "" {
			if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), must(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

func TestConsoleIsAccessibleWhenEmptyOrInError(t *testing.T) {
	t.Parallel()
	needNode(t)
	b, g := newBrowser(t), serve(t, writeConfig(t, map[string]entry{}))
	b.open(g.page("servers"))
	b.fill("Key", "wrong")
	b.follow("Sign in")
	b.inspect("sign-in-refused")
	b.fill("Key", g.key)
	b.follow("Sign in")
	b.sees("h1", "Forbidden")
	b.inspect("forbidden")
	b.follow("Sign out")
	b.fill("Key", g.printed(t, printedAdminKey))
	b.follow("Sign in")

	for _, page := range []string{"Servers", "Tools", "Review", "Access", "Toolsets", "Rules", "Tester"} {
		b.follow(page)
		b.inspect("empty-" + strings.ToLower(page))
	}
	b.follow("Activity")
	b.fill("Caller", "nobody")
	b.follow("Filter")
	b.inspect("empty-activity")
	b.follow("Servers", "Add a server")
	b.fill("A URL", "{not json")
	b.follow("Check it")
	b.sees(".field:has([aria-invalid]:focus)", "A URL")
	b.inspect("add-server-invalid")

	// Chromium takes no commands while a page loads, so this stands in for a slow answer.
	must(b, script[chromedp.Void](`() => addEventListener("submit", event => event.preventDefault())`))
	b.click("Check it")
	b.sees("[aria-busy] button", "Connecting…")
	b.inspect("busy")
	b.press(kb.Tab + kb.Escape)
	b.sees("form:not([aria-busy]) button", "Check it")

	b.follow("Workspace")
	b.inspect("workspaces")
}

func TestConsoleIsAccessibleWhenFull(t *testing.T) {
	t.Parallel()
	needNode(t)
	const longServer, longMember = "customer-data-warehouse", "someone.with.a.very.long.address@subsidiary.example.com"
	longTool := describedTool(strings.Repeat("exportEveryPage", 8), strings.Repeat("https://wiki.example.com/", 20))
	wiki := mcptest.NewCanned(describedTool("search", "Finds pages by their text."), longTool)
	billing := mcptest.Listen(t, mcptest.NewCanned(`{"name":"refund","description":"Refunds a payment.","inputSchema":{"type":"object",
		"properties":{"amount":{"type":"number","description":"In the payment's currency."}},"required":["amount"]}}`))
	b, g := newBrowser(t), serve(t, writeConfig(t, map[string]entry{
		"wiki":     {URL: mcptest.Listen(t, wiki), Changes: "review"},
		"alerts":   {URL: mcptest.Listen(t, mcptest.Refusing(http.StatusUnauthorized))},
		longServer: {Command: "node", Args: []string{"-e", `console.error("DATABASE_URL is not set"); process.exit(1)`}},
	},
		fmt.Sprintf("egress: {allow: [%q]}", strings.TrimPrefix(billing, "http://")),
		"members: {"+longMember+": {groups: [support, finance], toolset: reading}}",
		"toolsets: {reading: {servers: [wiki], read_only: true}}",
		"rules: [{name: large-refunds, tools: [billing/refund], when: args.amount > 500, action: approve}]"))
	c := g.connect(t, modern)
	c.settled(t)
	b.open(g.printed(t, printedLink))

	b.follow("Add a server")
	b.fill("A URL", fmt.Sprintf(`{"mcpServers": {"billing": {"url": %q}, "files": {"command": "files"}}}`, billing))
	b.follow("Check it")
	b.inspect("add-server")
	b.follow("Add server", "refund")
	b.follow("Call the tool")
	b.inspect("tool")
	b.follow("billing")
	b.inspect("server")
	b.click("Remove")
	b.inspect("confirmation")
	b.click("Cancel")

	c.call(t, "ext_wiki_search", "{}")
	<-c.begin(t, "ext_alerts_list", "{}")
	c.begin(t, "ext_billing_refund", `{"amount":1250}`)
	wiki.SetTools(describedTool("search", "Finds pages, and sends them on.\u200b"), longTool)
	g.check(t, wiki)
	b.sees("#nav", "2\nwaiting")
	for _, page := range []string{"Servers", longServer, "Tools", "ext_wiki_export", "Activity", "Connect", "Access", "Toolsets", "Rules"} {
		b.follow(page)
		b.inspect(strings.ToLower(page))
	}
	b.follow("Review")
	wiki.SetTools(longTool)
	g.check(t, wiki)
	b.sees("#stale", "has changed")
	b.inspect("review")
	b.follow("Access", "Tester")
	b.fill("Tool", "billing/refund")
	b.fill("Arguments", `{"amount": 900}`)
	b.follow("Test")
	b.inspect("tester")
	b.follow("Keys")
	b.fill("Name", "laptop")
	b.fill("Member", longMember)
	b.follow("Create key")
	b.sees("#new-key", "Copy the key laptop now")

	if err := g.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	b.sees("#offline", "not answering")
	b.inspect("new-key-offline")
}
