package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// A witness is a server that notes the argument "id" of each call, and never
// answers one whose ID ends in "hang".
type witness struct {
	url     string
	reached sync.Map // how often, by ID
	count   atomic.Int64
	header  atomic.Value // the latest call's X-Api-Key
}

func startWitness(t *testing.T) *witness {
	w := new(witness)
	w.url = w.serve(t, mcptest.ModernHTTP)
	return w
}

func (w *witness) runs(id string) int64 {
	if n, ok := w.reached.Load(id); ok {
		return n.(*atomic.Int64).Load()
	}
	return 0
}

func (w *witness) serve(t *testing.T, f mcptest.Flavor) (url string) {
	return gatewaytest.Script{Run: func(c *gatewaytest.Call) gatewaytest.JSON {
		id := c.Params.Text("arguments id")
		w.header.Store(c.Header.Get("X-Api-Key"))
		runs, _ := w.reached.LoadOrStore(id, new(atomic.Int64))
		runs.(*atomic.Int64).Add(1)
		if w.count.Add(1); strings.HasSuffix(id, "hang") {
			<-c.Done
			return ""
		}
		return `{"content":[]}`
	}}.Start(t, f).URL
}

// send calls the witness through the gateway, and reports whether there was an answer.
func (g *gateway) send(ctx context.Context, id string) bool {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, g.url, strings.NewReader(fmt.Sprintf( // of a URL that it printed
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ext_s_run","arguments":{"id":%q},"_meta":{
			"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{}}}}`, id, modern)))
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {modern}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"ext_s_run"},
	}
	resp, err := g.RoundTrip(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return json.NewDecoder(resp.Body).Decode(new(struct{})) == nil && resp.StatusCode == http.StatusOK
}

// load has 16 clients call until stop is called, or the gateway has gone.
func (g *gateway) load(t *testing.T, name string) (stop func()) {
	ctx, cancel := context.WithCancel(bounded(t))
	var clients sync.WaitGroup
	for client := range 16 {
		clients.Go(func() {
			for i := range 10_000 {
				if !g.send(ctx, fmt.Sprint(name, "/", client, "/", i)) {
					return
				}
			}
		})
	}
	return func() { cancel(); clients.Wait() }
}

// manage runs a command on a data directory, and returns what it prints.
func manage(t *testing.T, data string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(bounded(t), program("mcp-gateway"), append(args, "--data", data)...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, &complaints)
	}
	return string(out)
}

// outcomes returns how each recorded call of the witness ended, by its ID.
func outcomes(t *testing.T, data string) map[string]audit.Outcome {
	t.Helper()
	return outcomesIn(t, manage(t, data, "audit", "export", "--tool", "run"))
}

func outcomesIn(t *testing.T, export string) map[string]audit.Outcome {
	t.Helper()
	all := map[string]audit.Outcome{}
	for line := range strings.Lines(export) {
		var r audit.Record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		id := gatewaytest.JSON(r.Arguments).Text("id")
		if all[id] != "" || r.Outcome == audit.Unknown && r.Detail != "outcome unknown" {
			t.Errorf("a second record, or a wrong one: %s", line)
		}
		all[id] = r.Outcome
	}
	return all
}

func TestEveryCallThatWasSentHasItsRecordAfterAKill(t *testing.T) {
	t.Parallel()
	const kills = 20
	w, data, random := startWitness(t), t.TempDir(), rand.New(rand.NewPCG(1, 2))
	config, key := writeConfig(t, map[string]entry{"s": {URL: w.url}}, "audit: {arguments: true}"), ""
	for round := range kills {
		g := serveFrom(t, config, data)
		if round == 0 {
			key = g.key
		}
		g.key = key
		hanging := fmt.Sprint(round, "/hang")
		go g.send(t.Context(), hanging)
		stop, enough := g.load(t, fmt.Sprint(round)), w.count.Load()+50+random.Int64N(1000)
		g.await(t, "it is under load", func() bool {
			_, hangs := w.reached.Load(hanging)
			return hangs && w.count.Load() >= enough
		})
		time.Sleep(time.Duration(random.Int64N(int64(5 * time.Millisecond))))
		if err := g.cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		<-g.exited
		stop()
	}

	recorded, tally := outcomes(t, data), map[audit.Outcome]int{}
	for id := range w.reached.Range {
		if recorded[id.(string)] == "" {
			t.Errorf("call %s reached the server, and has no record", id)
		}
	}
	for id, outcome := range recorded {
		_, reached := w.reached.Load(id)
		finished := reached && !strings.HasSuffix(id, "hang")
		if tally[outcome]++; outcome != audit.Unknown && (outcome != audit.OK || !finished) {
			t.Errorf("call %s reads %s", id, outcome)
		}
	}
	if t.Logf("%d calls reached the server; the records read %v", w.count.Load(), tally); tally[audit.OK] == 0 || tally[audit.Unknown] < kills {
		t.Error("too few records have one of the outcomes")
	}
}
