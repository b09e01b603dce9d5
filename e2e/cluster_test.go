package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func text(s string) string { return fmt.Sprintf(`{"text":%q}`, s) }

// samples returns the sample server in each flavor, named after that.
func samples(t *testing.T) map[string]entry {
	servers := map[string]entry{}
	for _, f := range mcptest.Flavors {
		e := mcptest.Start(t, f)
		servers[string(f)] = entry{URL: e.URL, Command: e.Command, Env: e.Env}
	}
	return servers
}

func TestAnyReplicaServesAnyRequest(t *testing.T) {
	t.Parallel()
	c := startCluster(t, writeConfig(t, samples(t)))
	for _, revision := range revisions {
		user := c.as(revision).connect(t, revision)
		user.settled(t)
		for _, f := range mcptest.Flavors {
			t.Run(revision+"/"+string(f), func(t *testing.T) {
				call := func(tool, argument string) string {
					t.Helper()
					return mcptest.Text(user.call(t, "ext_"+string(f)+"_"+tool, text(argument)))
				}
				first := call("whoami", "")
				for range 2 * len(c.replicas) {
					if now := call("whoami", ""); now != first {
						t.Fatalf("the process and session were %q, and are now %q", first, now)
					}
					if got := call("interview", "x"); got != fmt.Sprintf("[%s] first x+[%[1]s] second x", f) {
						t.Fatalf("the interview gave %q", got)
					}
				}
				large := strings.Repeat(`a "line"`+"\n", 100_000)
				for i := range c.replicas {
					if call("echo", large) != large {
						t.Fatal("a large result was changed")
					}
					ctx, cancel := context.WithCancel(bounded(t))
					go func() { <-user.progress; cancel() }()
					params := &mcp.CallToolParams{Name: "ext_" + string(f) + "_hang"}
					params.SetProgressToken("hang")
					before := call("cancelled", "")
					if _, err := user.CallTool(ctx, params); !errors.Is(err, context.Canceled) {
						t.Fatalf("call %d of hang ended with %v", i, err)
					}
					mcptest.Eventually(t, "the server hears of the cancellation", func() bool { return call("cancelled", "") != before })
				}
			})
		}
	}
}

func TestReplicasShareDecisionsLimitsAndRevocations(t *testing.T) {
	t.Parallel()
	w := startWitness(t)
	c := startCluster(t, writeConfig(t, map[string]entry{"s": {URL: w.url}}, `rules: [{name: held, action: approve, when: 'args.id.startsWith("held")'}]`))

	for limit, spare := range map[int64]int64{30: 0, 300: 3 * 3} { // a hundredth of it can be left over at each replica
		g, before := c.as(fmt.Sprint("limit", limit), "--rate", fmt.Sprint(limit, "/day")), w.count.Load()
		var clients sync.WaitGroup
		for range 6 {
			clients.Go(func() {
				for range limit / 3 {
					g.send(t.Context(), "limited")
				}
			})
		}
		if clients.Wait(); w.count.Load()-before > limit || w.count.Load()-before < limit-spare {
			t.Errorf("%d calls ran under a limit of %d", w.count.Load()-before, limit)
		}
	}

	for range c.replicas {
		mcptest.Eventually(t, "a replica's chart has every call", func() bool {
			var server admin.ServerDetails
			sent, err := int64(0), json.Unmarshal([]byte(c.manage("servers", "show", "s", "--json")), &server)
			for _, m := range server.Traffic {
				sent += int64(m.Sent)
			}
			return err == nil && sent == w.count.Load()
		})
	}

	g := c.as("agent")
	for i, r := range c.replicas {
		id, answered := fmt.Sprint("held", i), make(chan bool)
		go func() { answered <- r.direct(g).send(t.Context(), id) }()
		var held api.HeldCalls
		mcptest.Eventually(t, "the call is held", func() bool {
			return json.Unmarshal([]byte(c.manage("approvals", "list", "--json")), &held) == nil && len(held.Approvals) == 1
		})
		c.turn.Store(int64(i)) // so that the next replica gets the decision
		c.manage("approvals", "approve", held.Approvals[0].ID)
		if !<-answered || w.runs(id) != 1 {
			t.Errorf("the approved call ran %d times", w.runs(id))
		}
	}

	c.manage("keys", "revoke", "agent")
	time.Sleep(time.Second) // which is the promise, however slow the machine
	for _, r := range c.replicas {
		if r.direct(g).send(t.Context(), "revoked") {
			t.Error("a revoked key works")
		}
	}
}

// A crowd is official clients of both eras, each calling without a pause.
type crowd struct {
	mu       sync.Mutex
	answered []int // by client
	failures []error
	stop     func()
}

// startCrowd's clients give up on a call after a time.
func startCrowd(t *testing.T, c *cluster, timeout time.Duration) *crowd {
	ctx, cancel := context.WithCancel(bounded(t))
	var running sync.WaitGroup
	p := &crowd{answered: make([]int, 8), stop: func() { cancel(); running.Wait() }}
	t.Cleanup(func() {
		if p.stop(); t.Failed() {
			t.Logf("answers: %v; the first failures:\n%v", p.answered, errors.Join(p.failures[:min(len(p.failures), 10)]...))
		}
	})
	for i := range p.answered {
		g, revision := c.as(fmt.Sprint("client", i)), revisions[i%2]
		user := g.connect(t, revision)
		user.settled(t)
		running.Go(func() {
			for n := 0; n < 100_000 && ctx.Err() == nil; n++ {
				err := user.work(timeout, fmt.Sprint(i, "/", n), n)
				p.mu.Lock()
				if err == nil {
					p.answered[i]++
				} else {
					p.failures = append(p.failures, fmt.Errorf("%s: %w", revision, err))
				}
				if p.mu.Unlock(); err != nil {
					time.Sleep(20 * time.Millisecond)
					if user.Ping(ctx, nil) != nil { // the SDK gives up on a connection after some errors
						if again, err := g.dial(t, revision); err == nil {
							user = again
						}
					}
				}
			}
		})
	}
	return p
}

// work makes a call at a witness of either era, or one that has the client answer questions.
func (c client) work(timeout time.Duration, id string, n int) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	params := &mcp.CallToolParams{Name: []string{"ext_s_run", "ext_legacy_run", "ext_asks_interview"}[n%3], Arguments: map[string]string{"id": id}}
	if n%3 == 2 {
		params.Arguments = mcptest.Input{}
	}
	result, err := c.CallTool(ctx, params)
	if err == nil && result.IsError {
		err = errors.New(mcptest.Text(result))
	}
	return err
}

// awaitAnswers waits until every client has had some more.
func (p *crowd) awaitAnswers(t *testing.T) {
	t.Helper()
	p.mu.Lock()
	before := slices.Clone(p.answered)
	p.mu.Unlock()
	mcptest.Eventually(t, "every client gets answers", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return slices.EqualFunc(before, p.answered, func(then, now int) bool { return now >= then+12 })
	})
}

func startBusyCluster(t *testing.T, timeout time.Duration) (*cluster, *witness, *crowd) {
	w, asks := startWitness(t), mcptest.Start(t, mcptest.LegacyStdio)
	c := startCluster(t, writeConfig(t, map[string]entry{
		"s": {URL: w.url}, "legacy": {URL: w.serve(t, mcptest.LegacyHTTP)}, "asks": {Command: asks.Command, Env: asks.Env},
	}, "audit: {arguments: true}"))
	p := startCrowd(t, c, timeout)
	p.awaitAnswers(t)
	return c, w, p
}

// checkRecords fails unless each call that reached the witness did so once, and has its record.
func (c *cluster) checkRecords(w *witness) {
	c.t.Helper()
	recorded := outcomesIn(c.t, c.manage("audit", "export", "--tool", "run"))
	for id := range w.reached.Range {
		if runs := w.runs(id.(string)); runs != 1 || recorded[id.(string)] == "" {
			c.t.Errorf("call %s ran %d times, and its record reads %q", id, runs, recorded[id.(string)])
		}
	}
	c.t.Logf("%d calls reached the witness", w.count.Load())
}

func TestARollingRestartUnderLoadFailsNoCall(t *testing.T) {
	t.Parallel()
	c, w, p := startBusyCluster(t, time.Minute)
	c.roll(func() { p.awaitAnswers(t) })
	if p.stop(); len(p.failures) > 0 {
		t.Errorf("%d calls failed", len(p.failures))
	}
	c.checkRecords(w)
}

func TestTheClusterSurvivesAKillAndARestartOfPostgreSQL(t *testing.T) {
	t.Parallel()
	c, w, p := startBusyCluster(t, 5*time.Second) // an answer to a question can be lost with a replica
	kill := func(r *replica) {
		if err := r.cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		<-r.exited
		p.awaitAnswers(t) // from the other two
		c.launch(r)
	}
	crash := func(*replica) {
		c.postgres.Stop()
		mcptest.Eventually(t, "no replica is ready", func() bool {
			return !slices.ContainsFunc(c.replicas[:], func(r *replica) bool { return r.ready.Load() })
		})
		c.postgres.Resume()
	}
	for i, fault := range []func(*replica){kill, crash, kill} {
		name := fmt.Sprint("revoked", i)
		revoked := c.as(name)
		for _, r := range c.replicas {
			if !r.direct(revoked).send(t.Context(), name+r.address) {
				t.Fatal("a new key does not work at once")
			}
		}
		c.manage("keys", "revoke", name)
		fault(c.replicas[i])
		c.awaitReady()
		p.awaitAnswers(t)
		time.Sleep(time.Second)
		for _, r := range c.replicas {
			if r.direct(revoked).send(t.Context(), "never") {
				t.Error("a revoked key works")
			}
		}
	}
	p.stop()
	c.checkRecords(w)
	t.Logf("%d calls failed", len(p.failures))
}
