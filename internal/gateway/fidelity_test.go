package gateway_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// mirror returns the result that is quoted in the parameter "reply".
var mirror = Script{Run: func(c *Call) JSON { return seen(JSON(c.Params.Text("reply")))(c) }}

// A generator writes JSON that decoding and encoding again would change.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) space() string { return g.pick("", "", "", " ", "\n  ", "\r\n", "\t") }

func (g generator) text() string {
	var b strings.Builder
	for range g.IntN(5) {
		b.WriteString(g.pick("a", "é", "😀", "<&>", "\u2028", `\n`, `\"`, `\\`, `\/`, `\u0000`, `\u002b`, `\uD83D\ude00`, `\ud800`, `\udfff`, "data: ", "file:///", "ext+other+"))
	}
	return b.String()
}

func (g generator) value(depth int) string {
	switch kind := g.IntN(12); {
	case kind < 3 && depth > 0:
		return g.object(depth - 1)
	case kind < 5 && depth > 0:
		return "[" + g.space() + g.value(depth-1) + g.space() + "," + g.value(depth-1) + "]"
	case kind == 5 && g.IntN(8) == 0:
		return strings.Repeat(`{"a":[`, 450) + strings.Repeat("]}", 450)
	case kind < 8:
		return `"` + g.text() + `"`
	}
	return g.pick("false", "true", "null", "0", "-0", "1.0", "1E+2", "1e400", "9007199254740993", "-123456789012345678901234567890", "0.10000000000000000001", "[]", "{}")
}

func (g generator) object(depth int) string {
	// The protocol's own names mean nothing inside arguments and structured content.
	names := []string{"uri", "name", "Name", "_meta", "taskId", "id", "inputRequests", "", "z" + g.text()}
	var members []string
	for _, i := range g.Perm(len(names))[:g.IntN(5)] {
		members = append(members, g.space()+`"`+names[i]+`"`+g.space()+":"+g.space()+g.value(depth)+g.space())
	}
	return "{" + strings.Join(members, ",") + "}"
}

// oneLine does what framing must: a line break between tokens becomes a space.
var oneLine = strings.NewReplacer("\n", " ", "\r", " ").Replace

func TestArgumentsAndResultsArriveByteForByte(t *testing.T) {
	t.Parallel()
	for seed, f := range mcptest.Flavors {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			server := mcptest.Child(t, "mirror "+string(f))
			if !f.Stdio() {
				server = mirror.Start(t, f)
			}
			config := Servers{"s": server}.YAML()
			g, gen := gatewaytest.Start(t, config), generator{rand.New(rand.NewPCG(uint64(seed), 1))}
			for _, c := range []Client{modern, legacy} {
				checkFidelity(t, gen, g.Peer(c, ""), "ext_s_run")
				checkFidelity(t, gen, g.Peer(direct(c), ""), "run")
				checkFidelity(t, gen, gatewaytest.StartPipe(t, config).Peer(c, ""), "ext_s_run")
			}
		})
	}
}

func checkFidelity(t *testing.T, gen generator, p *gatewaytest.Peer, tool string) {
	for range 15 {
		arguments, future, meta := gen.object(4), gen.value(2), gen.value(2)
		content := fmt.Sprintf(`[{"type":"text","text":"%s","annotations":%s},%s{"type":"hologram"}]`, gen.text(), gen.pick(`{"priority":1.0}`, `{}`), gen.space())
		structured := gen.object(4)
		reply, _ := json.Marshal(fmt.Sprintf(`{"content":%s,"structuredContent":%s,"isError":false,"future":%s,"_meta":{"x/y":%s}}`, content, structured, future, meta))
		result := p.Call("tools/call", jsonf(`{"name":%q,"arguments":%s,"future":%s,"reply":%s}`, tool, arguments, future, reply), `"x/y":`+meta).At("result")
		for path, want := range map[string]string{
			"seen name": `"run"`, "seen arguments": arguments, "seen future": future, "seen _meta x/y": meta,
			"content": content, "structuredContent": structured, "isError": "false", "future": future, "_meta x/y": meta,
		} {
			result.Want(t, path, JSON(oneLine(want)))
		}
		var members map[string]json.RawMessage
		_ = json.Unmarshal([]byte(result), &members) // a failure has shown above
		for name := range members {
			if !slices.Contains([]string{"seen", "content", "structuredContent", "isError", "future", "_meta", "resultType"}, name) {
				t.Errorf("the result gained %q", name)
			}
		}
	}
}

func TestIDsAndProgressTokensComeBackAsTheyWereSent(t *testing.T) {
	t.Parallel()
	p := start(t, mcptest.ModernHTTP, Script{Run: func(c *Call) JSON {
		c.Notify("notifications/progress", jsonf(`{"progressToken":%s,"progress":1.0}`, c.Params.At("_meta progressToken")))
		return `{"content":[]}`
	}}).Peer(legacy, "")
	for _, id := range []JSON{`0`, `-1`, `9007199254740993`, `""`, `"1"`, `"\ud800"`} {
		s := p.Send(jsonf(`{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":%s}`, id, run.With("_meta", jsonf(`{"progressToken":%s}`, id))))
		s.Next().Want(t, "params", jsonf(`{"progressToken":%s,"progress":1.0}`, id))
		s.Next().Want(t, "id", id)
	}
}

func TestTraceContextReachesTheServer(t *testing.T) {
	acrossEras(t, Script{Run: seen(`{"content":[]}`)}, func(t *testing.T, g *gatewaytest.Gateway, c Client) {
		const parent = `"00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01"`
		meta := g.Peer(c, "").Call("tools/call", run, `"traceparent":`+parent, `"tracestate":"a=b"`, `"baggage":"c=d"`).At("result seen _meta")
		meta.Want(t, "traceparent", parent)
		meta.Want(t, "tracestate", `"a=b"`)
		meta.Want(t, "baggage", `"c=d"`)
	})
}

func TestFortyMegabytesPassBothWays(t *testing.T) {
	t.Parallel()
	// Decoding this much under the race detector would take a minute, so nobody does.
	blob := `"` + strings.Repeat("0123456789", 4<<20) + `"`
	small := Script{}.Handler(mcptest.ModernHTTP)
	server := mcptest.Listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(wire.HeaderMethod) != "tools/call" {
			small.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		head, _, _ := bytes.Cut(body, []byte(`,"method"`))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `%s,"result":{"whole":%t,"blob":%s}}`, head, bytes.Contains(body, []byte(blob)), blob)
	}))
	p := gatewaytest.Start(t, Servers{"s": {URL: server}}.YAML()).Peer(legacy, "")
	got := p.Send(JSON(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ext_s_run","arguments":{"blob":` + blob + `}}}`)).Next()
	if string(got) != `{"jsonrpc":"2.0","id":1,"result":{"whole":true,"blob":`+blob+`}}` {
		t.Errorf("got %d bytes: %.300s", len(got), got)
	}
}
