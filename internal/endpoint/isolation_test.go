package endpoint_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// TestMain checks that no goroutine is left.
func TestConcurrentClientsSeeOnlyTheirOwnMessages(t *testing.T) {
	t.Parallel()
	for _, f := range mcptest.Flavors {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			g := startSample(t, f)
			keys := []string{g.Key, g.NewKey(), g.NewKey()}
			var peers []*Peer
			for i := range 64 {
				peers = append(peers, g.Peer(Client{Version: eras[i%2].Version, Key: keys[i%3]}, canAll))
			}
			var all sync.WaitGroup
			for i, p := range peers {
				all.Go(func() { converseAlone(t, p, f, fmt.Sprint("client ", i)) })
			}
			all.Wait()
			if !f.Stdio() {
				return
			}
			var children []*os.Process
			for _, p := range peers[:len(keys)] {
				var pid int
				if _, err := fmt.Sscan(text(p.Call("tools/call", sample("whoami", ""))), &pid); err != nil {
					t.Fatal(err)
				}
				child, err := os.FindProcess(pid)
				if err != nil {
					t.Fatal(err)
				}
				children = append(children, child)
			}
			g.Stop()
			for _, child := range children {
				if child.Signal(syscall.Signal(0)) == nil {
					t.Errorf("process %d is still there", child.Pid)
				}
			}
		})
	}
}

// converseAlone makes calls with the ID and progress token that everyone uses.
func converseAlone(t *testing.T, p *Peer, f mcptest.Flavor, me string) {
	messages := p.Start("tools/call", sample("progress", me), progress).Rest()
	if len(messages) != 4 || text(messages[3]) != me {
		t.Errorf("%s got %s", me, messages)
		return
	}
	for _, report := range messages[:3] {
		report.Want(t, "params message", jsonf("%q", me))
		report.Want(t, "params progressToken", "1")
	}

	response := converse(p, sample("interview", me), func(question JSON) JSON {
		message := question.Text("params message")
		if !strings.HasSuffix(message, " "+me) {
			t.Errorf("%s was asked %q", me, message)
		}
		return accept(me)
	})
	mayRefuse := f == mcptest.SSE || f == mcptest.LegacyStdio
	if text(response) != me+"+"+me && (!mayRefuse || !strings.Contains(string(response), "several clients")) {
		t.Errorf("%s got %s", me, response)
	}
}

func TestQuestionThatNamesNoCallIsRefusedAmongSeveralClients(t *testing.T) {
	t.Parallel()
	for _, f := range []mcptest.Flavor{mcptest.SSE, mcptest.LegacyStdio} {
		g := startSample(t, f)
		other := g.Peer(modern, canAll).Start("tools/call", sample("hang", ""), progress)
		other.Until("notifications/progress")
		response := g.Peer(modern, canAll).Call("tools/call", sample("interview", ""))
		if !strings.Contains(string(response), "several clients") || other.Poll() != "" {
			t.Errorf("%s: got %s", f, response)
		}
		other.Close()
	}
}

// On SSE the question of one call goes with the client's newest, which may end first.
func TestQuestionIsNotStrandedWithAnotherCall(t *testing.T) {
	t.Parallel()
	slow, answers := make(chan *Call), make(chan JSON, 1)
	config := only(Script{Run: func(c *Call) JSON {
		if c.Params.At("arguments slow") != "" {
			slow <- c
			return ""
		}
		answer := c.Pose("roots/list", "{}")
		go func() { answers <- <-answer }()
		return `{"content":[]}`
	}}.Start(t, mcptest.SSE))
	p := gatewaytest.StartPipe(t, config).Peer(modern, canAll)
	p.Start("tools/call", run.With("arguments", `{"slow":true}`))
	receive(t, slow)
	for range 50 {
		converse(p, run, func(JSON) JSON { return `{"roots":[]}` })
		if got := receive(t, answers); got.At("result roots") != "[]" && !strings.Contains(got.Text("error message"), "ended before it answered") {
			t.Fatalf("the server got %s", got)
		}
	}
}
