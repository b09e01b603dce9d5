package e2e

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

const exampleConfig = "../examples/gateway.yaml"

func TestExampleConfigServesTheSampleTools(t *testing.T) {
	g := serve(t, exampleConfig)
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			c := g.connect(t, revision)
			c.settled(t)
			want := []string{"ext_clock_countdown", "ext_clock_now", "ext_notes_add", "ext_notes_search", "gateway_status"}
			if got := slices.Sorted(slices.Values(c.toolNames(t))); !slices.Equal(got, want) {
				t.Errorf("the tools are %q, want %q", got, want)
			}
			c.call(t, "ext_notes_add", `{"title":"`+revision+`","text":"buy milk"}`)
			if got := mcptest.Text(c.call(t, "ext_notes_search", `{"text":"`+revision+`"}`)); !strings.Contains(got, "buy milk") {
				t.Errorf("the search found %s, want the note", got)
			}
			if got := mcptest.Text(c.call(t, "ext_clock_now", `{"zone":"Asia/Tokyo"}`)); !strings.Contains(got, "+09:00") {
				t.Errorf("the time in Tokyo is %s", got)
			}
		})
	}
}

func TestSIGTERMLeavesNoChildProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("descendants are tracked on Linux only")
	}
	g := serve(t, exampleConfig)
	c := g.connect(t, modern)
	c.settled(t)
	c.call(t, "ext_notes_search", "{}")
	c.call(t, "ext_clock_now", "{}")
	if running := g.family(); len(running) < 5 {
		t.Fatalf("processes %v run, want the gateway and two servers, each under `go run`", running)
	}
	if err := g.stop(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
	mcptest.Eventually(t, "no child is left", func() bool { return len(g.family()) == 0 })
}
