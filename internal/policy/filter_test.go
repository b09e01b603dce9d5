package policy

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestArgumentsAreRedactedWhereverTheTextHides(t *testing.T) {
	a := access(t, `{"action":"allow"},{"action":"redact","pattern":"\\d{4}"},{"action":"redact","pattern":"34x+"},
		{"action":"deny","pattern":"key-\\d+"},{"action":"deny","pattern":"out","in":["results"]}`)
	for in, want := range map[string]string{
		`{ "a" : "out\u0021", "n":1.50 }`:         `{ "a" : "out\u0021", "n":1.50 }`,
		`{"a": "x 12\u00334 y 5678", "b":"\/"}`:   `{"a": "x [redacted] y [redacted]", "b":"\/"}`,
		`{"a":[ 1234 , {"k1234":-12345.5} ]}`:     `{"a":[ "[redacted]" , {"k[redacted]":"-[redacted]5.5"} ]}`,
		`{"a":"1234xx."}`:                         `{"a":"[redacted]."}`,
		`{"taskId":"1234","blob":"1234"}`:         `{"taskId":"[redacted]","blob":"[redacted]"}`,
		`{"1234":{"5678":1}}`:                     `{"[redacted]":{"[redacted]":1}}`,
		`{"1234":1,"5678":2}`:                     ``,
		`{"\u005bredacted]":1,"5678":2}`:          ``,
		`{"a":"key-1234"}`:                        ``,
		`{"a":[{"k\u0065y-1":1}]}`:                ``,
		`{"a":`:                                   ``,
		`{"[redacted]":1,"b":{"[redacted]":"c"}}`: `{"[redacted]":1,"b":{"[redacted]":"c"}}`,
	} {
		arguments := wire.Value(in)
		d := a.Decide(refund, arguments)
		if string(d.Arguments) != want || (d.Action == Deny) != (want == "") || strings.Contains(d.Reason, "1234") || string(arguments) != in {
			t.Errorf("%s: got %s %s %s", in, d.Action, d.Arguments, d.Reason)
		}
		if in == want && &d.Arguments[0] != &arguments[0] {
			t.Errorf("%s was copied", in)
		}
	}
}

func TestResultsKeepTheirProtocolStructure(t *testing.T) {
	f := access(t, `{"action":"redact","pattern":"\\d{4}|text|image|complete|user|png"}`).Results(refund)
	// # stands for 1234 where it must be redacted.
	for _, c := range []string{
		`{"resultType":"complete","content":[{"type":"text","text":"#"},{"data":"1234","mimeType":"image/png","type":"image"}]}`,
		`{"content":[{"type":"text","data":"#","blob":"#"},{"type":"resource","resource":{"uri":"a:#","blob":"1234"}}]}`,
		`{"contents":[{"blob":"1234","text":"#"}],"ttlMs":1234,"requestState":"1234"}`,
		`{"messages":[{"role":"user","content":{"type":"audio","data":"1234"}}]}`,
		`{"task":{"taskId":"1234","status":"completed","statusMessage":"#","createdAt":"2026-01-01T00:00:00Z"}}`,
		`{"result":{"structuredContent":{"taskId":"#","blob":"#","content":[{"type":"audio","data":"#"}]}}}`,
		`{"inputRequests":{"q1234":{"method":"elicitation/create","params":{"message":"#"}}}}`,
		`{"progressToken":1234,"progress":1234,"message":"#","_meta":{"progressToken":"1234","taskId":"#"}}`,
		`{"level":"info","data":{"taskId":"#"}}`,
		`{"code":-32602,"status":"card #","type":"#","total":"#","taskId":{"a":"#"},"k#":1}`,
		`"#"`,
	} {
		out, denied := f.Apply(wire.Value(strings.ReplaceAll(c, "#", "1234")))
		if denied != nil || string(out) != strings.ReplaceAll(c, "#", redacted) {
			t.Errorf("%s: got %s, %v", c, out, denied)
		}
	}
}

func TestADeniedResultIsWithheld(t *testing.T) {
	a := access(t, `{"action":"deny","pattern":"hush","in":["results"],"servers":["stripe"],"message":"Ask us."}`)
	v := wire.Value(`{"content":[{"type":"text","text":"hush"}]}`)
	out, denied := a.Results(refund).Apply(v)
	if want := `The gateway's rule "r0" withheld the server's answer: its pattern was found. The request did run. Ask us.`; out != nil || denied == nil || denied.Reason != want {
		t.Errorf("got %s, %+v", out, denied)
	}
	if out, denied := a.Results(tool("git", "log")).Apply(v); denied != nil || !bytes.Equal(out, v) || a.Decide(refund, v).Action != Allow {
		t.Error("the rule reached beyond what it selects")
	}
}

func TestRedactionThatRereadsItsTextIsRefused(t *testing.T) {
	text := wire.String(strings.Repeat("a", 20_000))
	if d := access(t, `{"action":"redact","pattern":"a.*b|a"}`).Decide(refund, text); !strings.Contains(d.Reason, errTooSlow.Error()) || d.Arguments != nil {
		t.Errorf("got %s %s", d.Action, d.Reason)
	}
	text = wire.String(strings.Repeat("key: abc ", 10_000))
	if d := access(t, `{"action":"redact","pattern":"(?i)key: \\S+"}`).Decide(refund, text); bytes.Count(d.Arguments, []byte(redacted)) != 10_000 {
		t.Errorf("many plain matches gave %s %s", d.Action, d.Reason)
	}
}

// slowRedact redacts decoded JSON, and notes whether two keys became one.
func slowRedact(v any, re *regexp.Regexp, collided *bool) any {
	switch v := v.(type) {
	case string:
		return re.ReplaceAllLiteralString(v, redacted)
	case json.Number:
		if re.MatchString(string(v)) {
			return slowRedact(string(v), re, collided)
		}
	case []any:
		for i := range v {
			v[i] = slowRedact(v[i], re, collided)
		}
	case map[string]any:
		out := map[string]any{}
		for key, value := range v {
			out[re.ReplaceAllLiteralString(key, redacted)] = slowRedact(value, re, collided)
		}
		*collided = *collided || len(out) < len(v)
		return out
	}
	return v
}

func FuzzRedactionAgreesWithDecoding(f *testing.F) {
	for _, seed := range []string{`{"a":"x12\n","12":[123,true,{}]}`, `{"11":1,"22":2}`, `"\ud800\u00312é"`, `[1e12 ,"\""]`,
		`{"content":[{"data":"12","type":"image"}]}`, `{"a":1,"a":12}`} {
		f.Add([]byte(seed))
	}
	a := access(f, `{"action":"redact","pattern":"\\d\\d|é"}`)
	decode := func(data []byte) (v any) {
		d := json.NewDecoder(bytes.NewReader(data))
		d.UseNumber()
		_ = d.Decode(&v)
		return v
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		result, denied := a.Results(refund).Apply(data)
		if !json.Valid(data) {
			return
		}
		if denied == nil && !json.Valid(result) {
			t.Fatalf("the result became %q", result)
		}
		var collided bool
		want := slowRedact(decode(data), a.arguments[0].pattern.re, &collided)
		switch d := a.Decide(refund, data); {
		case d.Action == Deny && strings.Contains(d.Reason, errCollision.Error()): // also of keys that were the same before
		case collided || d.Action != Allow || !json.Valid(d.Arguments) || !reflect.DeepEqual(decode(d.Arguments), want):
			t.Fatalf("got %s %q, want %v", d.Action, d.Arguments, want)
		}
	})
}

func FuzzSkippingFindsWhatRegexpFinds(f *testing.F) {
	for _, source := range []string{`\b\d{3,4}\b`, `(?i)task`, `^ab|b$`, `(?m)^a+$`, `\Ba[^ ]?`, `é+|1 ?2`, `a.c`, `\x{fffd}1`, `(?s)\b.`, `ab?\b|(?s:.)é`, `12\B`, `\Qa c`} {
		f.Add(source, bytes.Repeat([]byte("ab 123 a1234é12345 TAſ\u212a\naa\na c\xff1 1 2 ba b"), 6))
	}
	f.Fuzz(func(t *testing.T, source string, text []byte) {
		p, err := compilePattern(source)
		if err != nil {
			return
		}
		got := search{steps: math.MaxInt}
		got.find(p, text)
		same := func(a [2]int, b []int) bool { return a == [2]int(b) }
		if want := p.re.FindAllIndex(text, -1); !slices.EqualFunc(got.spans, want, same) {
			t.Fatalf("got %v, want %v", got.spans, want)
		}
	})
}
