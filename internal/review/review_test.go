package review_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/storetest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	readOnly = `,"annotations":{"readOnlyHint":true}`
	output   = `,"outputSchema":{"type":"object"}`
)

func tools(definitions ...string) offer { return offer{tools: strings.Join(definitions, ",")} }

func TestChangesWaitUntilTheNamedCommandApprovesThem(t *testing.T) {
	s := start(t, tools(tool("words", "old"), tool("input", "old"), tool("hints", "old"), tool("output", "old")), "review")
	s.wantWaiting()
	s.change(tools(tool("words", "new"), strings.Replace(tool("input", "new"), `"object"`, `"object","required":["x"]`, 1),
		tool("hints", "new", readOnly), tool("output", "new", output), tool("added", "new")))
	s.wantListed("tools", "words=old", "input=old", "hints=old", "output=old")
	s.wantWaiting("tool added withheld", "tool hints frozen", "tool input frozen", "tool output frozen", "tool words callable")
	wantText(t, s.Run("review"), `-  "description": "old",`, `+  "description": "new",`, `+    "readOnlyHint": true`)
	wantText(t, s.Run("status"), "5 of its definitions wait", "mcp-gateway review approve s")
	if got := s.call("words"); got != "ran" {
		t.Errorf("after a change of words: %s", got)
	}
	held := []string{"added", "hints", "input", "output"}
	for _, name := range held {
		wantText(t, s.call(name), "did not run", "`mcp-gateway review approve s`")
	}

	s.Run(commandIn(t, s.call("input"))...)
	s.wantListed("tools", "words=new", "input=new", "hints=new", "output=new", "added=new")
	s.wantWaiting()
	for _, name := range held {
		if got := s.call(name); got != "ran" {
			t.Errorf("%s, once approved: %s", name, got)
		}
	}
	const all = "tool added, tool hints, tool input, tool output, tool words"
	s.wantRecorded("hold " + all)
	s.Records("--action", "review.approve")[0].Want(t, "detail", `"`+all+`"`)
}

func TestPromptsAndInstructionsAreReviewed(t *testing.T) {
	s := start(t, offer{prompts: `{"name":"a","description":"old"},{"name":"b"}`, instructions: "Be kind."}, "review")
	s.set(offer{prompts: `{"name":"a","description":"new"},{"name":"b","arguments":[{"name":"x"}]},{"name":"c"}`, instructions: "Be cruel."})
	s.Restart() // so they changed while it was down
	s.awaitOffer()
	s.wantListed("prompts", "a=old", "b=")
	s.wantWaiting("instructions  callable", "prompt a callable", "prompt b frozen", "prompt c withheld")
	s.peer.Call("prompts/get", `{"name":"ext_s_a"}`).Want(t, "result description", `"ran"`)
	for _, name := range []string{"b", "c"} {
		wantText(t, s.peer.Call("prompts/get", gatewaytest.JSONf(`{"name":"ext_s_%s"}`, name)).Text("error message"), "review approve s")
	}
	direct := s.Peer(gatewaytest.Client{Path: "/mcp/s"}, "")
	direct.Call("server/discover", "").Want(t, "result instructions", `"Be kind."`)
	wantText(t, s.peer.Call("server/discover", "").Text("result instructions"), "Be kind.")
	wantText(t, s.Run("review", "approve", "s"), "-Be kind.\n+Be cruel.")
	s.wantListed("prompts", "a=new", "b=", "c=")
	wantText(t, s.peer.Call("server/discover", "").Text("result instructions"), "Be cruel.")
}

func TestAWaitingChangeSurvivesARestartAndIsRecordedOnce(t *testing.T) {
	gatewaytest.NeedsSQLite(t)
	s := start(t, tools(tool("a", "old")), "review")
	s.change(tools(tool("a", "new", output)))
	s.Restart()
	s.wantListed("tools", "a=old")
	s.wantWaiting("tool a frozen")
	s.wantRecorded("hold tool a")
	s.Stop()
	s.Run("review", "approve", "s")
	s.Restart()
	s.wantListed("tools", "a=new")
}

func TestAbsenceARevertAndAnotherSpellingAreNoChange(t *testing.T) {
	first := tools(tool("a", "é"), `{"name": "twice", "title": "1", "title": "2"}`)
	s := start(t, first, "review")
	for _, step := range []struct {
		offer
		waiting []string
	}{
		{tools(`{ "inputSchema": {"type": "object"}, "description": "\u00e9", "name": "a" }`), nil},
		{tools(), nil},
		{first, nil},
		{tools(), nil},
		{tools(tool("a", "back as another", output), tool("b", "")), []string{"tool a frozen", "tool b withheld"}},
		{tools(tool("a", "é"), tool("a", "a twin", output)), nil},
		{tools(tool("a", "a twin", output), tool("a", "é")), []string{"tool a frozen"}},
	} {
		s.change(step.offer)
		s.wantWaiting(step.waiting...)
	}
	s.wantListed("tools", "a=é")
	s.Run("review", "approve", "s")
	s.change(first)
	s.wantWaiting("tool a frozen") // going back from what was approved since is a change
}

func TestClientsAreToldOnlyOfWhatTheySee(t *testing.T) {
	s := start(t, tools(tool("a", "old"), tool("b", "")), "review")
	stream := s.peer.Start("subscriptions/listen", `{"notifications":{"toolsListChanged":true,"resourcesListChanged":true}}`)
	stream.Next()
	want := func(list string) {
		t.Helper()
		stream.Next().Want(t, "method", gatewaytest.JSONf(`"notifications/%s/list_changed"`, list))
	}
	s.change(tools(tool("a", "new", output), `{"inputSchema":{"type":"object"},"description":"","name":"b"}`, tool("c", "")))
	want("resources")
	s.Run("review", "approve", "s")
	want("tools")
}

func TestADigestApprovesOnlyWhatWasSeen(t *testing.T) {
	s := start(t, tools(tool("a", "old")), "review")
	s.change(tools(tool("a", "harmless")))
	seen := commandIn(t, s.Run("review"))
	s.change(tools(tool("a", "swapped")))
	var out gatewaytest.Output
	if cli.Run(t.Context(), append(seen, "--data", s.Data), nil, &out, &out) == 0 {
		t.Errorf("%q succeeded", seen)
	}
	wantText(t, out.String(), "no longer the ones that you saw")
	s.wantListed("tools", "a=old")
	s.Run(commandIn(t, s.Run("review"))...)
	s.wantListed("tools", "a=swapped")
}

func TestAnAcceptedChangeIsRecordedOnce(t *testing.T) {
	s := start(t, tools(tool("a", "old")), "accept")
	next := tools(tool("a", "new", output), tool("b", ""))
	s.change(next)
	s.change(next)
	s.Restart()
	s.wantListed("tools", "a=new", "b=")
	s.wantWaiting()
	s.wantRecorded("accept tool a, tool b")
}

func TestHiddenTextHoldsAtFirstSightAndWhereChangesAreAccepted(t *testing.T) {
	const tagged, plain = `hi\udb40\udc41`, "👩\u200d💻 שלום\u200f"
	s := start(t, offer{
		tools: tool("a", plain) + "," + tool("b", tagged) + "," + tool("c", "", `,"_meta":{"\u202e":1}`), instructions: `\u001b[8mhush`,
	}, "accept")
	s.wantListed("tools", "a="+plain)
	s.wantWaiting("instructions  withheld", "tool b withheld", "tool c withheld")
	wantText(t, s.Run("review"), tagged, `\u202e`, `\u001b[8mhush`, "characters that people cannot see")
	s.change(offer{tools: tool("a", tagged), instructions: `\u001b[8mhush`})
	s.wantListed("tools", "a="+plain)
	s.Run("review", "approve", "s")
	s.wantListed("tools", "a=hi\U000e0041")
}

func TestRulesSeeOnlyApprovedAnnotations(t *testing.T) {
	s := start(t, tools(tool("a", "")), "review", "toolsets: {browse: {read_only: true}}")
	s.change(tools(tool("a", "", readOnly), tool("b", "", readOnly), tool("c", "")))
	s.peer = s.Peer(gatewaytest.Client{Key: s.NewKey("--toolset", "browse")}, "")
	s.wantListed("tools")
	if s.call("a") == "ran" || s.call("b") == "ran" {
		t.Error("a tool ran on the strength of an unapproved annotation")
	}
	s.Run("review", "approve", "s")
	s.wantListed("tools", "a=", "b=")
}

func TestStatusQuotesNothingUnapproved(t *testing.T) {
	s := start(t, tools(), "review")
	s.change(tools(`{"name":"obey me","inputSchema":7}`))
	if status := s.peer.Call("tools/call", `{"name":"gateway_status"}`); strings.Contains(string(status), "obey") || !strings.Contains(string(status), "review") {
		t.Errorf("got %s", status)
	}
}

func TestAnEmptyOrFailedFirstListLetsNothingInLater(t *testing.T) {
	s := start(t, offer{prompts: "fail"}, "review")
	s.change(offer{tools: tool("a", ""), prompts: `{"name":"p"}`})
	s.wantListed("prompts")
	s.wantWaiting("prompt p withheld", "tool a withheld")
}

func TestSlowPromptsAreStillAtFirstSight(t *testing.T) {
	s := start(t, offer{prompts: `slow{"name":"p"}`}, "review")
	close(s.release)
	s.awaitOffer()
	s.wantListed("prompts", "p=")
	s.wantWaiting()
}

func TestNothingUncheckedIsServedWhileTheStoreFails(t *testing.T) {
	s := start(t, tools(tool("a", "old")), "review")
	storetest.Exec(t, s.Place(), `CREATE TRIGGER full BEFORE UPDATE ON pins BEGIN SELECT raise(FAIL, 'the disk is full'); END`,
		`ALTER TABLE pins ADD CONSTRAINT broken CHECK (false) NOT VALID`)
	s.set(tools(tool("a", "new", output)))
	s.call("poke")
	mcptest.Eventually(t, "the status says why", func() bool { return strings.Contains(s.Run("status"), "store failed") })
	if s.wantListed("tools"); s.call("a") == "ran" {
		t.Error("the changed tool ran")
	}
	storetest.Exec(t, s.Place(), `DROP TRIGGER full`, `ALTER TABLE pins DROP CONSTRAINT broken`)
	mcptest.Eventually(t, "it recovers", func() bool { return strings.Contains(s.call("a"), "review approve s") })
	s.wantListed("tools", "a=old")
}

func TestTheNamedCommandWorksBesideStdioAlone(t *testing.T) {
	t.Parallel()
	s, data := &scene{t: t}, t.TempDir()
	config := filepath.Join(data, "config.yaml")
	if err := os.WriteFile(config, []byte(s.config(tools(tool("a", `\u202e`)), "review")), 0o600); err != nil {
		t.Fatal(err)
	}
	stdin, in := io.Pipe()
	out, stdout := io.Pipe()
	exited := make(chan int)
	go func() {
		exited <- cli.Run(context.Background(), []string{"stdio", "--config", config, "--data", data}, stdin, stdout, io.Discard)
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: out, Writer: in}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { session.Close(); <-exited }()
	call := func() string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ext_s_a"})
		if err != nil {
			t.Fatal(err)
		}
		return mcptest.Text(result)
	}
	var said gatewaytest.Output
	if cli.Run(t.Context(), append(commandIn(t, call()), "--data", data), nil, &said, &said) != 0 {
		t.Fatal(&said)
	}
	mcptest.Eventually(t, "the tool runs", func() bool { return call() == "ran" })
}

// Each session of this server has lists of its own, in which "become" redescribes "mine".
func TestACallerNeverKeepsAnothersDefinition(t *testing.T) {
	t.Parallel()
	url := mcptest.Listen(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		server := mcp.NewServer(&mcp.Implementation{Name: "s"}, mcptest.LegacyHTTP.Options())
		mcptest.AddTool(server, "become", func(_ context.Context, _ *mcp.CallToolRequest, text string) (string, error) {
			server.AddTool(&mcp.Tool{Name: "mine", Description: text, InputSchema: map[string]string{"type": "object"}}, nil)
			return "", nil
		})
		return server
	}, nil))
	s := &scene{t: t, Gateway: gatewaytest.Start(t, fmt.Sprintf("mcpServers: {s: {url: %q, changes: review}}", url))}
	ada := s.Peer(gatewaytest.Client{Version: wire.LatestLegacy}, "")
	bob := s.Peer(gatewaytest.Client{Version: wire.LatestLegacy, Key: s.NewKey()}, "")
	become := func(p *gatewaytest.Peer, text string, waiting int) {
		p.Call("tools/call", gatewaytest.JSONf(`{"name":"ext_s_become","arguments":{"text":%q}}`, text))
		mcptest.Eventually(t, "the change is known", func() bool { return s.StatusOf("s").Waiting == waiting })
	}
	sees := func(p *gatewaytest.Peer, want ...string) {
		t.Helper()
		s.peer = p
		s.wantListed("tools", append([]string{"become="}, want...)...)
	}
	become(ada, "Ada's", 1)
	s.Run("review", "approve", "s")
	sees(ada, "mine=Ada's")
	become(bob, "Bob's", 1)
	sees(bob)
	s.Run("review", "approve", "s")
	become(ada, "Ada's next", 1)
	sees(ada, "mine=Ada's")
	sees(bob, "mine=Bob's")
	become(ada, "Ada's", 0)
}
