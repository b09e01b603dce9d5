package policy

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestLikeSubjectsShareOneReach(t *testing.T) {
	p := New(parse(t, `{"action":"deny","groups":["ops"]},{"action":"deny","when":"args.owner != caller"}`), nil)
	first := p.For(Subject{Name: "a", Toolsets: []string{"x", "y"}}).Reach
	if p.For(Subject{Name: "b", Toolsets: []string{"y", "x", "x"}}).Reach != first {
		t.Error("the same rules and toolsets gave another reach")
	}
	if p.For(Subject{Toolsets: []string{"x y"}}).Reach == first || p.For(Subject{Groups: []string{"ops"}, Toolsets: []string{"x", "y"}}).Reach == first {
		t.Error("other rules or toolsets gave the same reach")
	}
	var callers sync.WaitGroup
	for name, want := range map[string]Action{"a": Allow, "b": Deny} {
		callers.Go(func() {
			for range 100 {
				if got := p.For(Subject{Name: name}).Decide(refund, wire.Value(`{"owner":"a"}`)); got.Action != want {
					t.Errorf("%s: got %+v", name, got)
				}
			}
		})
	}
	callers.Wait()
}

func TestAConditionWithoutArgumentsHidesWhatItDenies(t *testing.T) {
	p := New(parse(t, `{"action":"deny","when":"!('support' in groups) && tool.startsWith('ref')"}`), nil)
	if bob := p.For(Subject{Name: "bob"}); !p.For(ann).May(refund) || bob.May(refund) || !bob.May(tool("stripe", "list")) {
		t.Error("the listing does not follow the condition")
	}
}

func TestReachAnswersWhereItCanBeSure(t *testing.T) {
	type answers struct{ unrestricted, server, may, hold, limits bool }
	for rules, want := range map[string]answers{
		``:                                       {true, true, true, false, false},
		`{"action":"deny","servers":["stripe"]}`: {false, false, false, false, true},
		`{"action":"deny","tools":["refund"]}`:   {false, true, false, false, false},
		`{"action":"deny","resources":["a:*"]}`:  {false, true, true, false, true},
		`{"action":"deny","pattern":"a"}`:        {true, true, true, false, false},
		`{"action":"confirm","tools":["list"]}`:  {true, true, true, false, false},

		`{"action":"approve","tools":["refund"],"when":"args.a"}`:            {true, true, true, true, false},
		`{"action":"allow","servers":["stripe"]},{"action":"approve"}`:       {true, true, true, false, false},
		`{"action":"allow","tools":["git/*","ext_git_*"]},{"action":"deny"}`: {false, false, false, false, true},
	} {
		r := access(t, rules)
		if got := (answers{r.Unrestricted(), r.MayUseServer("stripe"), r.May(refund), r.MayHold(refund), r.LimitsResources("stripe")}); got != want {
			t.Errorf("%s: got %+v", rules, got)
		}
	}
}

func TestSelectorsDecideWithoutAllocating(t *testing.T) {
	a := access(t, `{"action":"redact","pattern":"a","servers":["git"]},{"action":"confirm","resources":["a:*"]},
		{"action":"deny","tools":["ext_stripe_delete*","git/*"]},{"action":"approve","tools":["refund"]}`)
	if n := testing.AllocsPerRun(10, func() {
		if !a.MayHold(refund) || !a.MayHold(resource("s", "a:b")) || a.Results(refund) != nil || a.Decide(refund, nil).Action != Approve {
			t.Error("wrong answer")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestOnlyToolsInUseAreRemembered(t *testing.T) {
	a := access(t, `{"action":"deny","tools":["*7"]},{"action":"deny","annotations":{"readOnlyHint":true}}`)
	a.May(refund)
	a.Decide(resource("s", "a:b"), nil)
	for i := range a.plans {
		if p := a.plans[i].Load(); p != nil {
			t.Fatalf("kept %+v", p.target)
		}
	}
	for i := range 4 * len(a.plans) { // they must share slots, and not plans
		target := tool("s", fmt.Sprint("t", i))
		first := a.Decide(target, nil)
		if target.Hints.ReadOnly = true; (first.Action == Deny) != (i%10 == 7) || a.May(target) {
			t.Fatalf("%s was judged as another", target.Name)
		}
	}
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func TestReachNeverContradictsADecision(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	some := func(from ...string) []string {
		return pick(rng, nil, nil, []string{pick(rng, from...)}, []string{pick(rng, from...), pick(rng, from...)})
	}
	selector := func() Selector {
		globs := []string{"*", "x", "a/*", "*/x", "ext_a_*", "ext_a*", "ext_*_x", "ext_b_x"}
		return Selector{some("a", "b", "a*"), some(globs...), some(globs...), some("*", "f:/d/*", "f:/s")}
	}
	var targets []Target
	for _, server := range []string{"a", "ab", "b"} {
		for _, name := range []string{"x", "a/x", "ext_a_x", "y_x"} {
			reader := tool(server, name)
			reader.Hints.ReadOnly = true
			targets = append(targets, tool(server, name), reader, prompt(server, name))
		}
		for _, uri := range []string{"f:/d/a", "f:/d/../s", "f:/D/a", "f:/s"} {
			targets = append(targets, resource(server, uri))
		}
	}
	seen := map[Action]int{}
	for range 600 {
		rules := make([]Rule, rng.IntN(5))
		for i := range rules {
			rules[i] = Rule{
				Name: "r", Selector: pick(rng, selector(), Selector{Servers: some("a", "b")}), Callers: pick(rng, nil, some("ann", "bob")),
				Annotations: pick(rng, nil, nil, nil, map[string]bool{"readOnlyHint": true}),
				Action:      pick(rng, Allow, Deny, Confirm, Approve),
				When:        pick(rng, "", "", "", "", "args.n > 1", "has(args.n)", "tool == 'x'", "caller == 'ann'", "int(tool) > 0", "("),
			}
		}
		who := ann
		who.Toolsets = pick(rng, nil, nil, []string{"t"})
		a := New(rules, map[string]Toolset{"t": {selector(), rng.IntN(2) == 0}}).For(who)
		for _, target := range targets {
			may := a.May(target)
			if may && !a.MayUseServer(target.Server) || !may && (a.Unrestricted() || target.isResource() && !a.LimitsResources(target.Server)) {
				t.Fatalf("May(%+v) = %v under %+v", target, may, rules)
			}
			for _, arguments := range []wire.Value{nil, wire.Value(`{"n":1}`), wire.Value(`{"n":2}`)} {
				d := a.Decide(target, arguments)
				explained, _ := a.Explain(target, arguments)
				held := d.Action == Confirm || d.Action == Approve
				if !may && d.Action != Deny || held && (!a.MayHold(target) || !a.HoldsAnything()) || !reflect.DeepEqual(d, explained) {
					t.Fatalf("%+v with %s gave %+v under %+v", target, arguments, d, rules)
				}
				seen[d.Action]++
			}
		}
	}
	if len(seen) != 4 {
		t.Errorf("the cases reached only %v", seen)
	}
}
