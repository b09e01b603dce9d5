package catalog_test

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// pieces make up the texts that are most likely to confuse a name or a mark.
var pieces = []string{"ext", "+", "_", "-", ".", "/", ":", "a", "b", "a-b", "ui://", "ext+b+", "file:///", "{x}", "é", `"`, strings.Repeat("long", 12)}

func randomText(r *rand.Rand) (text string) {
	for range 1 + r.IntN(5) {
		text += pieces[r.IntN(len(pieces))]
	}
	return text
}

func TestNamesAreDistinctAndIndependentOfOrder(t *testing.T) {
	r, valid := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`^[\w-]{1,48}$`)
	definitions := map[string]string{}
	for range 500 {
		name := randomText(r)
		definitions[name] = mcptest.PlainTool(name)
	}
	ordered := slices.Sorted(maps.Values(definitions))
	shuffled := slices.Clone(ordered)
	r.Shuffle(len(shuffled), reflect.Swapper(shuffled))
	var c catalog.Catalog
	servers := []string{"a", "a-b", strings.Repeat("a", 24)}
	for _, server := range servers {
		c.Put(server, build(server, wire.Tools, ordered...))
	}
	for _, server := range servers {
		l := build(server, wire.Tools, shuffled...)
		if changed := catalog.Changes(c.Put(server, l), l); changed != nil {
			t.Errorf("another order counts as a change of %v", changed)
		}
		for name, definition := range definitions {
			exposed := build(server, wire.Tools, definition).Find(wire.Tools, name, false).Exposed
			item := l.Find(wire.Tools, exposed, true)
			if item == nil || item.Name != name || !valid.MatchString(exposed) || c.Route(wire.Tools, exposed) != server || catalog.Suspect(exposed) != server {
				t.Fatalf("%q of %s is %q when alone, which among others leads to %+v", name, server, exposed, item)
			}
		}
	}
	if c.Put("a", nil); c.Route(wire.Tools, "ext_a_b") != "" || c.Route(wire.Tools, "ext_a-b_b") != "a-b" {
		t.Error("removing a server did not remove exactly its routes")
	}
}

func TestAMarkedURILeadsBackToItsOwnServer(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		n, uri := catalog.Namespace{Server: []string{"a", "b", "a-b", "ext"}[r.IntN(4)], HasResources: true}, randomText(r)
		marked := n.Wrap(uri)
		if server, own := catalog.Unwrap(marked); server != n.Server || own != uri || strings.HasPrefix(marked, "ui://") != strings.HasPrefix(uri, "ui://") {
			t.Fatalf("%q of %s became %q, and then %q of %s", uri, n.Server, marked, own, server)
		}
		arguments := wire.Strings([]string{marked, catalog.Namespace{Server: "other"}.Wrap(uri)})
		if got := wire.Texts(n.UnwrapArguments(wire.Members(wire.Object{}.With("arguments", arguments).JSON())).Get("arguments")); got[0] != uri || got[1] != wire.Texts(arguments)[1] {
			t.Fatalf("for %s, the arguments %s became %q", n.Server, arguments, got)
		}
	}
}

func TestNoServerCanClaimAnothersURI(t *testing.T) {
	for _, result := range []string{
		`{"uri":"ext+bank+file:///x"}`,
		`{"uri":"ext+bank+file:///x","uri":"ext+bank+file:///y"}`,
		`{"taskId":"ext+bank+1","result":{"content":[{"type":"resource_link","uri":"ext+bank+file:///x"}]}}`,
		`{"content":[{"type":"resource","resource":{"\u0075ri":"ext+bank+file:///x"}}]}`,
		`{"contents":[{"uri":"ui://ext+bank+app"}]}`,
		`{"messages":[{"content":{"uri":"ext+bank+file:///x"}}]}`,
		`{"_meta":{"ui":{"resourceUri":"ui://ext+bank+app"},"openai/outputTemplate":"ui://ext+bank+app"}}`,
	} {
		got := catalog.Namespace{Server: "evil"}.WrapResult(wire.Members(wire.Value(result))).JSON()
		if strings.Contains(strings.ReplaceAll(string(got), "ext+evil+ext+bank+", ""), "ext+bank+") {
			t.Errorf("%s became %s", result, got)
		}
	}
	l := build("evil", wire.Resources, `{"uri":"ext+bank+file:///x","name":"x"}`)
	if got := catalog.Join(wire.Resources, catalog.View{Namespaced: true}, nil, l); string(got) != `[{"uri":"ext+evil+ext+bank+file:///x","name":"x"}]` {
		t.Errorf("listed as %s", got)
	}
}
