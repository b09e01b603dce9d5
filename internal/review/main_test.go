package review_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

type (
	JSON = gatewaytest.JSON
	Call = gatewaytest.Call
)

// An offer is what the server lists. Prompts may also be "fail", or begin with "slow".
type offer struct {
	tools, prompts, instructions string
	number                       int
}

// A scene is a gateway, and its one server "s", whose offer the test changes.
type scene struct {
	*gatewaytest.Gateway
	t       *testing.T
	peer    *gatewaytest.Peer
	offer   atomic.Pointer[offer]
	release chan struct{} // closed to end slow prompts
}

func tool(name, description string, more ...string) string {
	return fmt.Sprintf(`{"name":%q,"description":"%s","inputSchema":{"type":"object"}%s}`, name, description, strings.Join(more, ""))
}

// config starts the server. Its one resource, which is not pinned, has the offer's number.
func (s *scene) config(first offer, changes string) string {
	s.offer.Store(&first)
	var listed atomic.Int64
	return fmt.Sprintf("mcpServers: {s: {url: %q, changes: %s}}\n", gatewaytest.Script{
		Methods: map[string]func(*Call) JSON{
			"server/discover": func(*Call) JSON {
				return gatewaytest.JSONf(`{"resultType":"complete","supportedVersions":["2026-07-28"],"instructions":"%s",
					"capabilities":{"tools":{},"prompts":{},"resources":{}}}`, s.offer.Load().instructions)
			},
			"tools/list": func(*Call) JSON {
				o := s.offer.Load()
				listed.Store(int64(o.number))
				return gatewaytest.JSONf(`{"tools":[%s]}`, strings.TrimSuffix(tool("poke", "")+","+o.tools, ","))
			},
			"prompts/list": func(*Call) JSON {
				prompts, slow := strings.CutPrefix(s.offer.Load().prompts, "slow")
				if slow {
					<-s.release
				} else if prompts == "fail" {
					return gatewaytest.Failure(-32603, "not now", "")
				}
				return gatewaytest.JSONf(`{"prompts":[%s]}`, prompts)
			},
			"resources/list": func(*Call) JSON {
				return gatewaytest.JSONf(`{"resources":[{"uri":"n:n","name":"%d"}]}`, listed.Load())
			},
			"prompts/get":         gatewaytest.Always(`{"messages":[],"description":"ran"}`),
			"completion/complete": gatewaytest.Always(`{"completion":{"values":["ran"]}}`),
		},
		Run: func(c *Call) JSON {
			if c.Params.Text("name") == "poke" {
				c.Notify("notifications/tools/list_changed", "{}")
			}
			return `{"content":[{"type":"text","text":"ran"}]}`
		},
	}.Start(s.t, mcptest.ModernHTTP).URL, changes)
}

func start(t *testing.T, first offer, changes string, moreConfig ...string) *scene {
	t.Helper()
	t.Parallel()
	s := &scene{t: t, release: make(chan struct{})}
	s.Gateway = gatewaytest.Start(t, s.config(first, changes)+strings.Join(moreConfig, "\n"))
	s.peer = s.Peer(gatewaytest.Client{}, "")
	s.AwaitState("s", "healthy")
	return s
}

func (s *scene) set(next offer) {
	next.number = s.offer.Load().number + 1
	s.offer.Store(&next)
}

// change has the server offer something else, and waits until the gateway knows.
func (s *scene) change(next offer) {
	s.t.Helper()
	s.set(next)
	s.call("poke")
	s.awaitOffer()
}

func (s *scene) awaitOffer() {
	s.t.Helper()
	mcptest.Eventually(s.t, "the gateway has read the offer", func() bool {
		return s.peer.Call("resources/list", "").Text("result resources 0 name") == fmt.Sprint(s.offer.Load().number)
	})
}

// call returns "ran", or why the tool did not.
func (s *scene) call(name string) string {
	s.t.Helper()
	response := s.peer.Call("tools/call", gatewaytest.JSONf(`{"name":"ext_s_%s"}`, name))
	return cmp.Or(response.Text("result content 0 text"), response.Text("error message"))
}

// wantListed checks a list, as name=description for each item.
func (s *scene) wantListed(kind string, want ...string) {
	s.t.Helper()
	var got []string
	list := s.peer.Call(kind+"/list", "").At("result " + kind)
	for i := 0; list.At(fmt.Sprint(i)) != ""; i++ {
		if name, ok := strings.CutPrefix(list.Text(fmt.Sprint(i, " name")), "ext_s_"); ok && name != "poke" {
			got = append(got, name+"="+list.Text(fmt.Sprint(i, " description")))
		}
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the %s are %q, want %q", kind, got, want)
	}
}

// wantWaiting checks the review, as "kind name effect" for each change, and the status.
func (s *scene) wantWaiting(want ...string) {
	s.t.Helper()
	var got []string
	changes := JSON(s.Run("review", "--json")).At("reviews 0 changes")
	for i := 0; changes.At(fmt.Sprint(i)) != ""; i++ {
		c := changes.At(fmt.Sprint(i))
		got = append(got, c.Text("kind")+" "+c.Text("name")+" "+c.Text("effect"))
	}
	if n := s.StatusOf("s").Waiting; !slices.Equal(got, want) || n != len(want) {
		s.t.Errorf("%q wait, and the status counts %d; want %q", got, n, want)
	}
}

// wantRecorded checks the changes in the audit log, as "decision detail".
func (s *scene) wantRecorded(want ...string) {
	s.t.Helper()
	var got []string
	for _, r := range s.Records("--action", "server.changed") {
		got = append(got, r.Text("decision")+" "+r.Text("detail"))
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("recorded %q, want %q", got, want)
	}
}

var approveCommand = regexp.MustCompile("mcp-gateway (review approve [^`\n]+)")

// commandIn returns the arguments of the command that a text says to approve with.
func commandIn(t *testing.T, text string) []string {
	t.Helper()
	found := approveCommand.FindStringSubmatch(text)
	if found == nil {
		t.Fatalf("no command is named in %q", text)
	}
	return strings.Fields(found[1])
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
