package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// plainJoin is Join without splices.
func plainJoin(kind wire.Kind, view catalog.View, first wire.Value, listings ...*catalog.Listing) wire.Value {
	var all []wire.Value
	if first != nil {
		all = append(all, first)
	}
	for _, l := range listings {
		for _, item := range l.Items(kind) {
			o := wire.Members(item.Definition())
			if view.Namespaced {
				o = l.Namespace().WrapResult(o).With(wire.Kinds[kind].Key, wire.String(item.Exposed))
			}
			if view.ObjectOutputs && o.Object("outputSchema").Text("type") != "object" {
				o = o.Without("outputSchema")
			}
			all = append(all, o.JSON())
		}
	}
	return wire.Array(all...)
}

// randomDefinition has some of the members that views change, in any order.
func randomDefinition(r *rand.Rand, kind wire.Kind) string {
	members := []string{
		fmt.Sprintf(`"description":%q`, randomText(r)),
		`"inputSchema": {"type": "object"}`,
		fmt.Sprintf(`"outputSchema":{"type":%q}`, []string{"object", "array"}[r.IntN(2)]),
		fmt.Sprintf(`"_meta":{"ui":{"resourceUri":%q}}`, "ui://"+randomText(r)),
		`"\u0078":1.50`,
	}
	shuffle := func() { r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] }) }
	shuffle()
	name := strings.ReplaceAll(randomText(r), "e", "E")
	quoted := strings.ReplaceAll(fmt.Sprintf("%q", name), "E", []string{"e", `\u0065`}[r.IntN(2)])
	members = append(members[:r.IntN(len(members)+1)], fmt.Sprintf("%q:%s", wire.Kinds[kind].Key, quoted))
	shuffle()
	return "{" + strings.Join(members, ",") + "}"
}

func TestSplicesGiveThePlainRendering(t *testing.T) {
	r, listed := rand.New(rand.NewPCG(3, 4)), 0
	for range 500 {
		kind := wire.Kind(r.IntN(len(wire.Kinds)))
		var listings []*catalog.Listing
		for _, server := range []string{"a", "ext", "a-b"}[:r.IntN(4)] {
			var definitions []string
			for range r.IntN(5) {
				definitions = append(definitions, randomDefinition(r, kind))
			}
			l := build(server, kind, definitions...).Only(func(wire.Kind, *catalog.Item) bool { return r.IntN(5) > 0 })
			listings = append(listings, l)
			listed += l.Count(kind)
		}
		for range 6 { // so that some views come twice
			view := catalog.View{Namespaced: r.IntN(2) == 0, ObjectOutputs: r.IntN(2) == 0}
			first := []wire.Value{nil, wire.EmptyObject}[r.IntN(2)]
			if got, want := catalog.Join(kind, view, first, listings...), plainJoin(kind, view, first, listings...); string(got) != string(want) {
				t.Fatalf("%+v\n got %s\nwant %s", view, got, want)
			}
		}
	}
	if listed < 1000 {
		t.Errorf("only %d definitions were listed", listed)
	}
}

var namespaced = catalog.View{Namespaced: true}

func manyServers(n int) *catalog.Catalog {
	c := new(catalog.Catalog)
	for i := range n {
		name := fmt.Sprint("s", i)
		c.Put(name, build(name, wire.Tools, mcptest.PlainTool("a"), mcptest.PlainTool("b")))
	}
	return c
}

func TestAJoinedListThatNobodyUsesIsLetGo(t *testing.T) {
	s := manyServers(10).Snapshot()
	joined := s.Join(wire.Tools, namespaced, nil)
	want, memory := string(joined), weak.Make(&joined[0])
	runtime.GC()
	if memory.Value() != nil {
		t.Error("the list is still held")
	}
	if got := s.Join(wire.Tools, namespaced, nil); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOneServersChangeRendersNoOther(t *testing.T) {
	allocations := func(servers int) float64 {
		c := manyServers(servers)
		return testing.AllocsPerRun(5, func() {
			c.Put("s0", build("s0", wire.Tools, mcptest.PlainTool("c")))
			c.Snapshot().Join(wire.Tools, namespaced, nil)
		})
	}
	if few, many := allocations(10), allocations(500); many > few+50 {
		t.Errorf("it allocates %v times among 10 servers, and %v among 500", few, many)
	}
}
