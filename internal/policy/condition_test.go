package policy

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"cel.dev/cel-go/common/types"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A condition on a confirm rule has three outcomes.
const (
	isTrue  = Confirm
	isFalse = Allow
	fails   = Deny
)

func when(t testing.TB, source string) *Access {
	t.Helper()
	return access(t, `{"action":"confirm","when":`+string(wire.String(source))+`}`)
}

type conditionCase struct {
	source, arguments string
	want              Action
}

func checkConditions(t *testing.T, cases []conditionCase) {
	t.Helper()
	for _, c := range cases {
		if d, steps := when(t, c.source).Explain(refund, wire.Value(c.arguments)); d.Action != c.want {
			t.Errorf("%s on %.80s: got %s %.200v, want %s", c.source, c.arguments, d.Action, steps, c.want)
		}
	}
}

func TestConditionsSeeTheRequest(t *testing.T) {
	checkConditions(t, []conditionCase{
		{`caller == 'ann' && 'support' in groups && server == 'stripe' && tool == 'refund'`, ``, isTrue},
		{`annotations.destructiveHint && !annotations['readOnlyHint']`, ``, isTrue},
		{`size(args) == 0 && args == {}`, `null`, isTrue},
		{`args.?a.?b.orValue(0) > 1`, `{}`, isFalse},
		{`args.a.lowerAscii().split(',').join('-').replace('-', '+').matches('^x\\+y$')`, `{"\u0061":"X,\u0059"}`, isTrue},
		{`'%s %.1f'.format([args.a, args.b]) == '{k: [1]} 2.0'`, `{"a":{"k":[1]},"b":2.0}`, isTrue},
		{`timestamp(args.a) - duration('1h') > timestamp('2020-01-01T00:00:00Z')`, `{"a":"2021-01-01T00:00:00Z"}`, isTrue},
		{`(args.a + args.a).filter(x, x > 1).map(x, x * 2) == [4, 4]`, `{"a":[1,2]}`, isTrue},
		{`args.a.first().optMap(x, x + 1).value() == 2 && type(args) == map`, `{"a":[1]}`, isTrue},
		{`args.a`, `{"a":true}`, isTrue},
		{`args.a`, `{"a":1}`, fails},
		{`has(args.a)`, `[1]`, fails},
		{`args.a.matches('1')`, `{"a":1}`, fails},
		{`args.a > 1 || args.b > 1`, `{"b":2}`, isTrue},
	})
}

func TestNumbersBehaveAsOneKind(t *testing.T) {
	checkConditions(t, []conditionCase{
		{`args.a > 500`, `{"a":500}`, isFalse},
		{`args.a > 500`, `{"a":500.01}`, isTrue},
		{`args.a > 500`, `{"a":6e2}`, isTrue},
		{`args.a > 500`, `{"a":1e30}`, isTrue},
		{`args.a > 500`, `{"a":18446744073709551615}`, isTrue},
		{`args.a > 500`, `{"a":1e999}`, fails},
		{`args.a > 500`, `{"a":500.0000000000000000001}`, fails},
		{`args.a < 0`, `{"a":-1e-999999999}`, fails},
		{`args.a == 0`, `{"a":-0.0e999999999}`, isTrue},
		{`args.a == 500`, `{"a":5e2}`, isTrue},
		{`args.a * 2 + 0.5 == 4.5 && args.a * 1.5 == 3 && size(args) * 0.5 + 1 > 1`, `{"a":2}`, isTrue},
		{`args.a > 500`, `{"a":"600"}`, fails},
		{`args.a > 500`, `{"a":null}`, fails},
		{`args.a > 500`, `{}`, fails},
		{`double(args.a) > 500`, `{"a":"NaN"}`, fails},
		{`args.a * args.b > 500`, `{"a":3,"b":166.7}`, isTrue},
		{`args.a * args.b > 500`, `{"a":4294967296,"b":4294967296}`, isTrue},
		{`args.a * 1.5 == 3.0 && args.a - 0.5 > 1`, `{"a":2}`, isTrue},
		{`args.a / 100 > 5`, `{"a":501}`, isTrue},
		{`args.a / 100 > 5`, `{"a":500}`, isFalse},
		{`args.a / 100 > 5`, `{"a":500.5}`, isTrue},
		{`int(args.a / 100) == 5 && double(args.a / 100) == 5.5 && -(args.a / 100) < -5`, `{"a":550}`, isTrue},
		{`args.a / args.b > 5`, `{"a":1,"b":0}`, fails},
		{`args.a % 2 == 0 && args.a in [4] && args.a in [4.0]`, `{"a":4.0}`, isTrue},
		{`args.a == 9007199254740993`, `{"a":9007199254740993}`, isTrue},
		{`args.a == 9007199254740993`, `{"a":9007199254740992}`, isFalse},
		{`args.a == 9007199254740993`, `{"a":9007199254740992.0}`, isFalse},
		{`args.a == 9007199254740993`, `{"a":9.007199254740993e15}`, isTrue},
		{`args.a == 9007199254740993`, `{"a":9007199254740992.5}`, fails},
		{`args.a + 1 == 9007199254740993`, `{"a":9007199254740991}`, isFalse},
	})
}

func TestAnotherTypeCannotSlipPast(t *testing.T) {
	checkConditions(t, []conditionCase{
		{`args.a == true`, `{"a":"true"}`, fails},
		{`args.a == true`, `{"a":1}`, fails},
		{`args.a == true`, `{"a":false}`, isFalse},
		{`args.a == 'prod'`, `{"a":null}`, fails},
		{`args.a == 'prod'`, `{"a":["prod"]}`, fails},
		{`500 != args.a`, `{"a":"500"}`, fails},
		{`args.a != null && null != args.a`, `{"a":{}}`, isTrue},
		{`args.a == null`, `{"a":null}`, isTrue},
		{`args.a in [500, 600]`, `{"a":"500"}`, fails},
		{`args.a in {500: 'x'}`, `{"a":"500"}`, fails},
		{`args.a in [true, 'true']`, `{"a":"true"}`, isTrue},
		{`args.a in [true, 'true', null]`, `{"a":false}`, isFalse},
		{`args.a in [true, caller]`, `{"a":false}`, isFalse},
		{`args.a in [true, 'true']`, `{"a":1}`, fails},
		{`500 in args.a`, `{"a":[1,"500"]}`, fails},
		{`500 in args.a`, `{"a":[1,500.0000000000000000001]}`, fails},
		{`500 in args.a`, `{"a":[]}`, isFalse},
		{`500 in args.a`, `{"a":{"500":1}}`, fails},
		{`args.a == {'b': [500]}`, `{"a":{"b":["500"]}}`, fails},
		{`args.a == {'b': [500]}`, `{"a":{"b":[5e2]}}`, isTrue},
		{`args.?a == optional.of(true)`, `{"a":"true"}`, fails},
		{`has(args.a.force)`, `{"a":"{\"force\":true}"}`, fails},
		{`args.?a.?force.orValue(false)`, `{"a":"{\"force\":true}"}`, fails},
		{`args.?a.orValue(false)`, `{"a":"true"}`, fails},
		{`args.?a.orValue(false)`, `{"a":null}`, isFalse},
		{`args.?a.orValue('') == 'prod'`, `{"a":null}`, isFalse},
		{`args.?a.orValue('') == 'prod'`, `{"a":"prod"}`, isTrue},
	})
}

func members(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `"k%d":%d,`, i, i)
	}
	return b.String()
}

func TestKeysThatDifferByCaseCannotSlipPast(t *testing.T) {
	for _, padding := range []string{"", members(16)} {
		cases := []conditionCase{
			{`args.amount > 500`, `{@"amount":1,"Amount":900}`, fails},
			{`args.amount > 500`, `{@"amount":900,"amount":1}`, fails},
			{`has(args.force)`, `{@"FORCE":true}`, fails},
			{`has(args.id)`, `{@"İd":1}`, fails},
			{`'task' in args`, `{@"taſ\u212a":1}`, fails},
			{`args.?force.orValue(false)`, `{@"Force":true}`, fails},
			{`has(args.force) || true`, `{@"Force":true}`, fails},
			{`has(args.force) && false`, `{@"Force":true}`, fails},
			{`args.l.exists(x, has(x.a.b))`, `{"l":[{"a":{@"B":1}},{"a":{"b":1}}]}`, fails},
			{`args.exists(k, k == 'force')`, `{@"Force":1}`, fails},
			{`args.all(k, k != '')`, `{@"x":1,"X":2}`, fails},
			{`args.o == {'role': 'admin'}`, `{"o":{@"Role":"admin"}}`, fails},
			{`[{'role': 'admin'}] == args.l`, `{"l":[{@"role":"admin","ROLE":"admin"}]}`, fails},
			{`args.o in [{'role': 'admin'}]`, `{"o":{@"Role":"admin"}}`, fails},
			{`args.amount > 500`, `{@"amount":1,"x":1,"X":2,"o":{"Amount":900}}`, isFalse},
			{`args.exists(k, k == 'Force')`, `{@"Force":1}`, isTrue},
		}
		for i := range cases {
			cases[i].arguments = strings.Replace(cases[i].arguments, "@", padding, 1)
		}
		checkConditions(t, cases)
	}
	for c := range unicode.MaxRune {
		if next := unicode.SimpleFold(c); next != c && fold(string(c)) != fold(string(next)) {
			t.Fatalf("%U and %U fold apart", c, next)
		}
	}
}

func TestLinearWorkFitsAndMoreIsRefused(t *testing.T) {
	list := `{"l":[` + strings.Repeat("1,", 50_000) + `1]}`
	text := `{"s":"` + strings.Repeat("a", 1<<14) + `","l":[` + strings.Repeat(`"",`, 2000) + `""]}`
	checkConditions(t, []conditionCase{
		{`args.l.all(x, x > 0 && x < 5)`, list, isTrue},
		{`args.l.map(x, x + 1).size() == size(args.l)`, list, isTrue},
		{`args.all(k, args[k] >= 0)`, `{` + members(wire.MaxMembers-1) + `"z":1}`, isTrue},
		{`!has(args.a)`, `{` + members(wire.MaxMembers) + `"z":1}`, fails},
		{`size(args.l) > 0`, `{"l":[` + strings.Repeat("1,", maxElements) + `1]}`, fails},
		{`size(args.l) > 0`, `{"l":` + strings.Repeat("[", 900) + list + strings.Repeat("]", 900) + `}`, fails},
		{`args.s.replace('a', 'bb').lowerAscii().indexOf('drop table') < 0`, text, isTrue},
		{`args.s.replace('a', args.s) == '' || true`, text, fails},
		{`args.l.join(args.s) == ''`, text, fails},
		{`args.s.indexOf(args.s + 'b') > 0`, text, fails},
		{`args.l.map(x, args.s + x).size() > 0`, text, fails},
		{`args.l.all(x, x in args.l)`, text, fails},
		{`args.l.all(x, args.l.filter(y, false) == [])`, text, fails},
		{`[[1]]` + strings.Repeat(`.map(a, dyn([a, a]))`, 60) + `.all(a, a == a)`, ``, fails},
		{`[[1]]` + strings.Repeat(`.map(a, a + a)`, 60) + `.all(a, 2 in a)`, ``, fails},
	})
}

func TestAnUnreadArgumentIsNotDecoded(t *testing.T) {
	e := newEvaluation(nil, &refund, wire.Value(`{"body":"text","amount":1}`))
	if met, err := e.test(when(t, `args.amount == 1 && 'body' in args`).rules[0].when); !met || err != nil || e.args.member(types.String("body")).value != nil {
		t.Errorf("got %v, %v, with %v decoded", met, err, e.args.members)
	}
}

func TestAFailureIsExplainedWithoutQuotingArguments(t *testing.T) {
	for source, want := range map[string]string{
		`args.amount > 1`:                       `it needs "amount"`,
		`args.A > 1`:                            `differs from "A" only by case`,
		`args[args.a] > 1`:                      `an argument is missing`,
		`timestamp(args.a) > timestamp(args.a)`: `not of the type or form`,
		`args.o.all(k, true)`:                   `differs from another`,
	} {
		d := when(t, source).Decide(refund, wire.Value(`{"a":"hush","o":{"hush":1,"HUSH":2}}`))
		if !strings.Contains(d.Reason, want) || strings.Contains(strings.ToLower(d.Reason), "hush") {
			t.Errorf("%s: %s", source, d.Reason)
		}
	}
}

func randomJSON(rng *rand.Rand, depth int) any {
	switch kind := rng.IntN(4); {
	case depth == 3 || depth > 0 && kind == 0:
		o := map[string]any{}
		for range rng.IntN(5) {
			o[pick(rng, "a", "b", "c")] = randomJSON(rng, depth-1)
		}
		return o
	case depth > 0 && kind == 1:
		return []any{randomJSON(rng, depth-1), randomJSON(rng, depth-1)}[:rng.IntN(3)]
	}
	return pick[any](rng, nil, true, 1, 2, 1.5, "a", "<é\n")
}

func TestLazyArgumentsAgreeWithDecodedOnes(t *testing.T) {
	env, _ := environment()
	rng := rand.New(rand.NewPCG(3, 4))
	for _, source := range []string{
		`args.a > 1`, `args.a == args.b`, `args.a != args.b`, `args.a in args.b`, `has(args.a.b)`, `size(args.a) == 2`,
		`args.?a.?b.hasValue()`, `args.a[1] == 1`, `args.exists(k, args[k] == 'a')`, `args.a.all(x, x != null)`,
		`{'a': 1} == args.b`, `args.a.contains('é')`, `type(args.a) == type(args.b)`, `args.a.exists_one(x, x in [1, 'a'])`,
		`optional.ofNonZeroValue(args.a).hasValue()`, `[args.a, args.b] == args.c`,
	} {
		checked, _ := env.Compile(source)
		plain, err := env.Program(checked)
		if err != nil {
			t.Fatal(err)
		}
		for range 200 {
			decoded := randomJSON(rng, 3)
			raw, _ := json.Marshal(decoded)
			want := fails
			if out, _, err := plain.Eval(map[string]any{"args": decoded}); err == nil {
				want = map[bool]Action{true: isTrue, false: isFalse}[out == types.True]
			}
			// Plain CEL compares any two types. A yes must still be a yes.
			_, steps := when(t, source).Explain(refund, raw)
			if why := steps[0].Why; strings.HasSuffix(why, "not a string") || strings.HasSuffix(why, "different types") {
				if want != isTrue || strings.Contains(source, "!=") || strings.Contains(source, "exists_one") {
					continue
				}
			}
			checkConditions(t, []conditionCase{{source, string(raw), want}})
		}
	}
}
