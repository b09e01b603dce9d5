package gateway_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	confirming = "rules: [{name: sure, tools: [run, ask], action: confirm}]\n"
	approving  = "rules: [{name: two, tools: [run, ask], action: approve}]\n"
	impatient  = "approvals: {wait: 10ms}\n"

	ask JSON = `{"name":"ext_s_ask"}`
)

// awaitHeld returns the ID of a held call that is none of those known.
func awaitHeld(t *testing.T, command func(...string) string, known ...string) (id string) {
	t.Helper()
	mcptest.Eventually(t, "a call is held", func() bool {
		id = JSON(command("approvals", "list", "--json")).Text("approvals 0 id")
		return id != "" && !slices.Contains(known, id)
	})
	return id
}

// inBackground makes a call, and accepts all its questions.
func inBackground(p *gatewaytest.Peer, params JSON) <-chan JSON {
	done := make(chan JSON, 1)
	go func() {
		defer close(done)
		response, _ := converse(p, "tools/call", params, accept)
		done <- response
	}()
	return done
}

// file makes a call whose wait runs out, and returns its request's ID.
func file(t *testing.T, p *gatewaytest.Peer, params JSON) string {
	t.Helper()
	return wantRefusal(t, p.Call("tools/call", params), "approve", "Repeat the call later").Text("approval")
}

func TestAConfirmationIsForOneCall(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, o := governed(t, f, confirming)
		p, call := g.Peer(c, asksAndTasks), run.With("arguments", `{"to":"a\u202eb"}`)
		for _, no := range []JSON{`{"action":"decline"}`, `{"action":"cancel"}`, `{}`} {
			response, _ := converse(p, "tools/call", call, no)
			wantRefusal(t, response, "confirm", "did not confirm")
		}
		for _, unable := range []JSON{`{}`, `{"sampling":{}}`, `{"elicitation":{"url":{}}}`} {
			wantRefusal(t, g.Peer(c, unable).Call("tools/call", call), "confirm", "cannot be asked")
		}
		wantRefusal(t, p.Call("tools/call", call.With("inputResponses", `{"1":`+accept+`}`)), "confirm", "did not run")
		o.wantGot(t, 0)
		for range 2 {
			response, before := converse(p, "tools/call", call, accept)
			if wantDone(t, response); !strings.Contains(string(before[0]), `a\\u202eb`) {
				t.Errorf("the question does not show the arguments: %s", before)
			}
		}
		o.wantGot(t, 2)

		// The server's own question follows, and needs no second confirmation.
		response, before := converse(p, "tools/call", ask, accept)
		if wantDone(t, response); strings.Count(fmt.Sprint(before), "Allow tools/call") != 1 || !strings.Contains(string(before[1]), "hush?") {
			t.Errorf("asked %s", before)
		}
		records := clientRecords(g)
		if len(records) != 10 {
			t.Fatalf("got %d records of 10 calls", len(records))
		}
		records[9].Want(t, "decision", `"confirm"`)
		records[9].Want(t, "approver", records[9].At("caller"))
	})
}

func TestAConfirmedStateFitsOneCallerToolAndArgumentsOnce(t *testing.T) {
	t.Parallel()
	g, o := governed(t, mcptest.ModernHTTP, confirming)
	p := g.Peer(modern, asksAndTasks)
	state := p.Call("tools/call", run.With("arguments", `{"a":"x","n":9007199254740992}`)).At("result requestState")
	yes := func(tool, arguments JSON) JSON {
		return tool.With("arguments", arguments).With("requestState", state).With("inputResponses", `{"1":`+accept+`}`)
	}
	const same JSON = `{"n":9007199254740992, "a":"\u0078"}`
	p.Call("tools/call", yes(run, `{"a":"x","n":9007199254740993}`)).WantError(t, wire.CodeInvalidParams, "not valid")
	p.Call("tools/call", yes(ask, same)).WantError(t, wire.CodeInvalidParams, "not valid")
	g.Peer(Client{Key: g.NewKey()}, asksAndTasks).Call("tools/call", yes(run, same)).WantError(t, wire.CodeInvalidParams, "not valid")
	var twins []<-chan JSON
	for range 8 {
		twins = append(twins, inBackground(p, yes(run, same)))
	}
	ran := 0
	for _, twin := range twins {
		if response := <-twin; response.At("result") != "" {
			ran++
		} else {
			response.WantError(t, wire.CodeInvalidParams, "no longer waiting")
		}
	}
	if o.wantGot(t, 1); ran != 1 {
		t.Errorf("%d twins got a result", ran)
	}
}

func TestAnApprovalLetsOneWaitingCallThrough(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, o := governed(t, f, approving)
		p := g.Peer(c, asksAndTasks)
		first, second := inBackground(p, run), inBackground(p, run)
		id := awaitHeld(t, g.Run)
		o.wantGot(t, 0)
		g.Run("approvals", "approve", id)
		g.Run("approvals", "deny", awaitHeld(t, g.Run, id), "--reason", "once is enough")
		one, other := <-first, <-second
		if one.At("result isError") != "" {
			one, other = other, one
		}
		wantDone(t, one)
		wantRefusal(t, other, "approve", "once is enough")
		wantRefusal(t, p.Call("tools/call", run), "approve", "was denied by")
		o.wantGot(t, 1)
		for _, r := range clientRecords(g) {
			if r.Text("approver") == "" || r.Text("rule") != "two" || r.At("duration_ms") == "" {
				t.Errorf("got %s", r)
			}
		}

		// A server's own question follows the approval.
		asking := inBackground(p, ask)
		mcptest.Eventually(t, "the next call is held", func() bool {
			id = manage(t, g, "GET", "/approvals", "").Text("approvals 1 id")
			return id != ""
		})
		g.Run("approvals", "approve", id)
		wantDone(t, <-asking)
	})
}

func TestAnApprovalAwaitsTheExactRepeatAcrossARestart(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, o := governed(t, f, approving+impatient)
		p, call := g.Peer(c, ""), run.With("arguments", `{"a":"x","n":9007199254740992}`)
		id := file(t, p, call)
		if again := file(t, p, call); again != id {
			t.Errorf("the repeat was filed as %s, beside %s", again, id)
		}
		g.Run("approvals", "approve", id)
		g.Restart()
		file(t, p, run.With("arguments", `{"a":"x","n":9007199254740993}`))
		file(t, p, ask.With("arguments", call.At("arguments")))
		file(t, g.Peer(Client{Version: c.Version, Key: g.NewKey()}, ""), call)
		o.wantGot(t, 0)
		wantDone(t, g.Peer(direct(c), "").Call("tools/call", `{"name":"run","arguments":{"n":9007199254740992, "\u0061":"\u0078"}}`))
		if file(t, p, call) == id {
			t.Error("the approval is still there")
		}
		o.wantGot(t, 1)
	})
}

func TestAnApprovalExpires(t *testing.T) {
	t.Parallel()
	g, o := governed(t, mcptest.ModernHTTP, approving+"approvals: {wait: 10ms, expire: 2s}")
	p := g.Peer(modern, "")
	id := file(t, p, run)
	manage(t, g, "POST", "/approvals/"+id+"/approve", "{}")
	mcptest.Eventually(t, "it expires", func() bool { return manage(t, g, "GET", "/approvals", "").At("approvals 0") == "" })
	file(t, p, run)
	o.wantGot(t, 0)
}

func TestNobodyApprovesTheirOwnCall(t *testing.T) {
	t.Parallel()
	g, _ := governed(t, mcptest.ModernHTTP, approving+impatient+"members: {ann: {role: admin}, bob: {role: admin}}")
	agent := g.NewKey("--member", "ann")
	p := g.Peer(Client{Key: agent}, "")
	path := "/workspaces/default/approvals/" + file(t, p, run) + "/approve"
	for _, key := range []string{agent, g.NewKey("--member", "ann", "--admin")} {
		if status, answer := g.API(key, "POST", path, "{}"); status/100 != 4 {
			t.Errorf("got %d %s", status, answer)
		}
	}
	file(t, p, run)
	g.API(g.NewKey("--member", "bob", "--admin"), "POST", path, "{}")
	wantDone(t, p.Call("tools/call", run))
	records := clientRecords(g)
	records[len(records)-1].Want(t, "approver", `"bob"`)
}

func TestAHeldCallIsJudgedAgainAfterItsWait(t *testing.T) {
	t.Parallel()
	g, o := governed(t, mcptest.ModernHTTP, "")
	p := g.Peer(legacy, asksAndTasks)
	const confirm, approve, deny = `{"name":"r","action":"confirm"}`, `{"name":"r","action":"approve"}`, `{"name":"r","tools":["run"],"action":"deny"}`

	// A confirmation is no approval, and an approval overrides no denial.
	setRules(t, g, confirm)
	s := p.Start("tools/call", run)
	asked := s.Until("elicitation/create")
	setRules(t, g, approve)
	p.Answer(asked, accept)
	id := awaitHeld(t, g.Run)
	setRules(t, g, deny)
	g.Run("approvals", "approve", id)
	wantRefusal(t, s.Response(), "deny", "")

	// Nor does it follow the name to another server.
	setRules(t, g, confirm)
	s = p.Start("tools/call", run)
	asked = s.Until("elicitation/create")
	next := newOffice(t, mcptest.ModernHTTP, "next")
	g.WriteConfig(Servers{"s": next.Entry}.YAML())
	mcptest.Eventually(t, "the server has moved", func() bool { return strings.Contains(string(p.Call("tools/list", "")), "next") })
	p.Answer(asked, accept)
	p.Answer(s.Until("elicitation/create"), `{"action":"decline"}`)
	wantRefusal(t, s.Response(), "confirm", "")
	o.wantGot(t, 0)
	next.wantGot(t, 0)
}

func TestRevokingAKeyEndsItsHeldCall(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		g, o := governed(t, f, approving)
		done := inBackground(g.Peer(c, asksAndTasks), run)
		g.Run("keys", "revoke", manage(t, g, "GET", "/approvals/"+awaitHeld(t, g.Run), "").Text("key"))
		(<-done).Want(t, "result", "")
		manage(t, g, "GET", "/approvals", "").Want(t, "approvals", "[]")
		mcptest.Eventually(t, "it is recorded", func() bool { return len(clientRecords(g)) > 0 })
		wantRecords(t, g, `{"decision":"approve","outcome":"cancelled"}`)
		o.wantGot(t, 0)
	})
}

func TestShutdownAnswersAndRecordsHeldCalls(t *testing.T) {
	t.Parallel()
	for _, c := range []Client{modern, legacy} {
		g, o := governed(t, mcptest.ModernHTTP, "rules: [{name: sure, tools: [ask], action: confirm}, {name: two, action: approve}]")
		p := g.Peer(c, asksAndTasks)
		p.Start("tools/call", ask).Next()
		done := inBackground(p, run)
		id := awaitHeld(t, g.Run)
		g.Restart()
		wantRefusal(t, <-done, "approve", "Repeat the call later")
		wantRecords(t, g, `{"server":"s"}`, `{"server":"s"}`)
		o.wantGot(t, 0)
		g.Run("approvals", "approve", id)
		wantDone(t, p.Call("tools/call", run))
	}
}

func TestOnStdioTheClientConfirmsAndTheCommandLineApproves(t *testing.T) {
	eachPair(t, func(t *testing.T, f mcptest.Flavor, c Client) {
		pipe := gatewaytest.StartPipe(t, Servers{"s": newOffice(t, f, "hush").Entry}.YAML()+
			"rules: [{name: sure, tools: [ask], action: confirm}, {name: two, action: approve}]")
		p := pipe.Peer(c, asksAndTasks)
		wantDone(t, <-inBackground(p, ask))
		done := inBackground(p, run)
		child := mcptest.Child(t, "command")
		command := func(args ...string) string {
			cmd := exec.CommandContext(t.Context(), child.Command, append(args, "--data", pipe.Data)...)
			cmd.Env = os.Environ()
			for name, value := range child.Env {
				cmd.Env = append(cmd.Env, name+"="+value)
			}
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %v: %s", args, err, out)
			}
			return string(out)
		}
		command("approvals", "approve", awaitHeld(t, command))
		wantDone(t, <-done)
	})
}
