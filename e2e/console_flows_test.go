package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// printed waits for the gateway to print something, and returns the pattern's group.
func (g *gateway) printed(t *testing.T, pattern string) string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	g.await(t, "it prints "+pattern, func() bool { return wanted.MatchString(g.output.String()) })
	return wanted.FindStringSubmatch(g.output.String())[1]
}

const (
	printedLink     = `(\S+/sign-in\?link=\S+)\n`
	printedAdminKey = `Administrator's key.*: (\S+)\n`
)

// page returns the URL of one in the default workspace.
func (g *gateway) page(path string) string {
	return strings.TrimSuffix(g.url, "/mcp") + "/w/default/" + path
}

// check has the gateway fetch the wiki's lists before they are due, which it does at most once a second.
func (g *gateway) check(t *testing.T, wiki *mcptest.Canned) {
	t.Helper()
	admin := http.Client{Transport: &gateway{key: g.printed(t, printedAdminKey)}}
	before := wiki.Asked("tools/list")
	mcptest.Eventually(t, "the lists are fetched", func() bool {
		resp, err := admin.Post(strings.TrimSuffix(g.url, "/mcp")+"/api/v1/workspaces/default/servers/wiki/retry", "", nil)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		return wiki.Asked("tools/list") > before
	})
}

// openConsole serves one server, named wiki, and signs in by the printed link.
func openConsole(t *testing.T, wiki http.Handler, moreConfig ...string) (*browser, *gateway, client) {
	t.Helper()
	b := newBrowser(t)
	g := serve(t, writeConfig(t, map[string]entry{"wiki": {URL: mcptest.Listen(t, wiki), Changes: "review"}}, moreConfig...))
	c := g.connect(t, modern)
	c.settled(t)
	b.open(g.printed(t, printedLink))
	return b, g, c
}

func describedTool(name, description string) string {
	encoded, _ := json.Marshal(map[string]string{"name": name, "description": description}) // strings always can be
	return `{"inputSchema":{"type":"object"},` + string(encoded[1:])
}

// begin makes a call that may be held or fail, and gives its text or error when it ends.
func (c client) begin(t *testing.T, tool, arguments string) <-chan string {
	ctx, ended := bounded(t), make(chan string, 1)
	go func() {
		if result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}); err != nil {
			ended <- err.Error()
		} else {
			ended <- mcptest.Text(result)
		}
	}()
	return ended
}

func TestConsoleLeadsFromFirstRunToACall(t *testing.T) {
	t.Parallel()
	needNode(t)
	b, home, address := newBrowser(t), t.TempDir(), freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	node(t, []string{"PORT=" + port}, serverEverything, "streamableHttp").awaitListening(t, address)
	g := &gateway{process: start(t, []string{"HOME=" + home, "XDG_CONFIG_HOME=", "XDG_STATE_HOME="},
		program("mcp-gateway"), "serve", "--listen", "127.0.0.1:0")}
	link, config := g.printed(t, printedLink), g.printed(t, `in the console or to (.+?), or`)

	b.open(link)
	b.sees("main", "Add your first server")
	b.follow("Add a server")
	b.fill("A URL", `{"mcpServers": {"demo": {"url": "http://`+address+`/mcp"}}}`)
	b.follow("Check it")
	line := fmt.Sprintf("egress: {allow: [%q]}", address)
	b.sees("[role=alert]", line)

	if err := os.MkdirAll(filepath.Dir(config), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(config, []byte(line), 0o600); err != nil {
		t.Fatal(err)
	}
	mcptest.Eventually(t, "the probe lists the tools", func() bool {
		b.follow("Check again")
		return strings.Contains(b.text("[role=status]"), "get-sum")
	})
	b.follow("Add server")
	b.sees("h1", "demo healthy")
	b.follow("echo")
	b.fill("Arguments", `{"message": "héllo"}`)
	b.follow("Call the tool")
	b.sees("#result", "Echo: héllo")
	b.follow("Its activity")
	b.sees("#records", "demo/echo")

	b.follow("Sign out")
	b.open(link)
	b.sees("h1", "Sign in")
	b.sees("[role=alert]", "link")
}

func TestConsoleShowsAServerFailAndRecover(t *testing.T) {
	t.Parallel()
	wiki := mcptest.NewCanned(mcptest.PlainTool("search"))
	b, _, c := openConsole(t, wiki)
	b.sees("#servers", "wiki healthy")
	b.withoutReloading(func() {
		b.tabTo("wiki")
		wiki.Divert(mcptest.Refusing(http.StatusBadGateway))
		<-c.begin(t, "ext_wiki_search", "{}")
		b.sees("#servers", "wiki failing", "HTTP 502", "Check that it is running", "1 error")
		b.sees("#summary", "1 of 1 server is broken")

		wiki.Divert(nil)
		b.sees("#servers", "wiki healthy")
		b.sees("#summary", "none is broken")
		if got := b.focused(); got != "wiki" {
			t.Errorf("the updates moved the focus to %q", got)
		}
	})
}

func TestConsoleApprovesOnlyTheChangeThatItShows(t *testing.T) {
	t.Parallel()
	wiki := mcptest.NewCanned(describedTool("search", "Finds pages."))
	b, g, _ := openConsole(t, wiki)
	wiki.SetTools(describedTool("search", "Finds pages.\u202e\u200b"))
	b.follow("wiki", "Check now", "Review the changes")
	b.sees("h4", "search hidden text")
	b.sees(".added .unseen", `\u202e\u200b`)

	b.withoutReloading(func() {
		wiki.SetTools(describedTool("search", "Finds pages and files."))
		g.check(t, wiki)
		b.sees("#stale", "has changed")
		b.sees(".added", `\u202e\u200b`)
		b.seesNo("#waiting", "and files")
	})
	b.follow("Approve the changes")
	b.sees("[role=alert]", "look at them again")
	b.sees(".added", "and files")
	b.follow("Approve the changes")
	b.sees("main", "Approved.", "Nothing waits for you")
	mcptest.Eventually(t, "clients see the change", func() bool {
		listed, err := g.connect(t, modern).ListTools(bounded(t), nil) // a client caches its list
		encoded, _ := json.Marshal(listed)                             // it was just decoded
		return err == nil && strings.Contains(string(encoded), "and files")
	})
}

func TestConsoleApprovesAHeldCall(t *testing.T) {
	t.Parallel()
	wiki := mcptest.NewCanned(mcptest.PlainTool("delete"))
	b, _, c := openConsole(t, wiki, "rules: [{name: careful, action: approve}]")
	b.follow("Review")
	b.sees("main", "Nothing waits for you")
	ended := c.begin(t, "ext_wiki_delete", `{"page":"Minutes"}`)
	b.sees("#waiting", "wiki/delete", "careful", `"page": "Minutes"`)
	if wiki.Asked("tools/call") != 0 {
		t.Fatal("the call was sent before it was approved")
	}
	b.fill("Reason", "It is a copy.")
	b.follow("Approve the call")
	if got := <-ended; got != "done" {
		t.Errorf("the call ended with %q", got)
	}
}

func TestConsoleCreatesAndRevokesAKeyByKeyboardAlone(t *testing.T) {
	t.Parallel()
	b, g, _ := openConsole(t, mcptest.NewCanned(mcptest.PlainTool("search")))
	enter := func(label string) {
		t.Helper()
		b.tabTo(label)
		b.load(chromedp.KeyEvent(kb.Enter))
	}
	enter("Access")
	enter("Keys")
	b.tabTo("Name")
	b.press("a-laptop")
	enter("Create key")
	laptop := (&gateway{url: g.url, key: b.text("#new-key pre")}).connect(t, modern)
	laptop.call(t, "ext_wiki_search", "{}")

	mcptest.Eventually(t, "the focus is in the key's row", func() bool {
		b.tabTo("Revoke")
		return strings.Contains(b.text("tr:focus-within"), "a-laptop")
	})
	for _, step := range [][2]string{{kb.Enter, "Cancel"}, {kb.Escape, "Revoke"}, {" ", "Cancel"}} {
		if b.press(step[0]); b.focused() != step[1] {
			t.Fatalf("after %q the focus is on %q, want %q", step[0], b.focused(), step[1])
		}
	}
	b.sees(":popover-open", "Revoke the key a-laptop?")
	enter("Revoke")
	b.sees("[role=status]", "The key is revoked.")
	b.seesNo("main", "a-laptop")
	if got := <-laptop.begin(t, "ext_wiki_search", "{}"); !strings.Contains(got, "Unauthorized") {
		t.Errorf("a call with the revoked key ended with %q", got)
	}
}

func TestConsoleTailsTheActivityThatItIsFilteredTo(t *testing.T) {
	t.Parallel()
	b, _, c := openConsole(t, mcptest.NewCanned(mcptest.PlainTool("search"), mcptest.PlainTool("other")))
	b.follow("Activity")
	b.fill("Tool", "search")
	b.follow("Filter")
	b.sees("#records", "No record matches")
	b.withoutReloading(func() {
		c.call(t, "ext_wiki_other", "{}")
		c.call(t, "ext_wiki_search", "{}")
		b.sees("#records", "wiki/search")
		b.seesNo("#records", "wiki/other")
	})

	b.click("Live")
	c.call(t, "ext_wiki_search", "{}")
	b.skipAhead()
	if shown := strings.Count(b.text("#records"), "wiki/search"); shown != 1 {
		t.Errorf("the paused page shows %d calls, want 1", shown)
	}
}

func TestConsoleShowsMarkupAsText(t *testing.T) {
	t.Parallel()
	// If any of it became an element, the content policy would report that too.
	markup := func(place string) string {
		return `'></textarea></pre><img class=injected src=x onerror=alert(1)>` + place
	}
	wiki := mcptest.NewCanned(describedTool(markup("name"), markup("description")))
	b, g, c := openConsole(t, wiki, "rules: [{name: held, when: has(args.held), action: approve}]")
	asText := func(selector string, places ...string) {
		t.Helper()
		for _, place := range places {
			b.sees(selector, markup(place))
		}
		if must(b, script[bool](`() => !!document.querySelector(".injected")`)) {
			t.Fatalf("the markup of %s became an element", places)
		}
	}
	b.follow("wiki")
	asText("main", "name", "description")
	b.follow("Tools")
	asText("main", "name", "description")
	b.follow("ext_wiki_")
	asText("main", "name", "description")
	tool := b.text("h1")

	wiki.Set("tools/call", `{"isError":true,"content":[{"type":"text","text":"`+markup("result")+`"}]}`)
	b.fill("Arguments", `{"text": "`+markup("typed")+`"}`)
	b.follow("Call the tool")
	asText("#result", "result")
	if got := must(b, chromedp.Value(chromedp.ID("arguments"))); !strings.Contains(got, markup("typed")) {
		t.Errorf("the arguments came back as %s", got)
	}
	b.follow("Activity")
	asText("#records", "name")

	// These two arrive by live update, and so pass through the script.
	b.follow("Review")
	c.begin(t, tool, `{"held":"`+markup("argument")+`"}`)
	asText("#waiting", "name", "argument")
	b.follow("Servers")
	wiki.Divert(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, markup("error"), http.StatusUnauthorized) }))
	g.check(t, wiki)
	asText("#servers", "error")
}

func TestConsoleLeavesAnErrorPageStill(t *testing.T) {
	t.Parallel()
	b, g, _ := openConsole(t, mcptest.NewCanned())
	b.open(g.page("servers/gone"))
	b.sees("h1", "Not Found")
	b.withoutReloading(b.skipAhead)
}
