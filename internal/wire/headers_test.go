package wire

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
)

func FuzzHeaderValuesSurviveHTTP(f *testing.F) {
	for _, seed := range []string{"", "us-west1", "世界", " a", "a\t", "a\r\nB: c", "=?base64?YQ==?=", "=?base64?=", "\x7f\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		encoded := EncodeHeader(s)
		if got, ok := DecodeHeader(strings.Trim(encoded, " \t")); !ok || got != s || !httpguts.ValidHeaderFieldValue(encoded) {
			t.Fatalf("%q is sent as %q and read as %q, %v", s, encoded, got, ok)
		}
	})
}

func TestMirroredValues(t *testing.T) {
	m := Mirror{"Mcp-Param-A", []string{"outer", "a"}}
	const omitted = "(omitted)"
	for _, c := range []struct {
		argument, sent string
		others         map[string]bool
	}{
		{`"us-west1"`, "us-west1", map[string]bool{"US-WEST1": false, "=?base64?dXMtd2VzdDE=?=": true}},
		{`" padded "`, "=?base64?IHBhZGRlZCA=?=", map[string]bool{"padded": false, "=?base64?!?=": false}},
		{`"é"`, "=?base64?w6k=?=", map[string]bool{"é": false}},
		{`""`, "", nil},
		{`false`, "false", map[string]bool{"False": false}},
		{`4.2e1`, "42", map[string]bool{"42.0": true, "43": false, "0x2Ap0": false}},
		{`9007199254740993`, "9007199254740993", map[string]bool{"9007199254740992": false}},
		{`null`, omitted, map[string]bool{"null": false}},
		{`[1]`, omitted, nil},
	} {
		arguments, header := Members(Value(`{"outer":{"a":`+c.argument+`}}`)), http.Header{}
		sent, ok := m.Value(arguments)
		if ok {
			header.Set(m.Header, sent)
		} else {
			sent = omitted
		}
		if sent != c.sent || !m.Matches(header, arguments) || m.Matches(nil, arguments) == ok {
			t.Errorf("%s is sent as %q, or is not matched by just that", c.argument, sent)
		}
		for value, want := range c.others {
			if m.Matches(http.Header{m.Header: {value}}, arguments) != want {
				t.Errorf("%s against %q: want %v", c.argument, value, want)
			}
		}
	}
}

func TestMirrorsFollowTheSpecification(t *testing.T) {
	const good = `{"type":"string","x-mcp-header":"a"}`
	in := func(property string) string { return `{"properties":{"p":` + property + `}}` }
	deep := good
	for range MaxSchemaDepth + 1 {
		deep = in(deep)
	}
	for _, c := range [][2]string{
		{in(in(good)), "[{Mcp-Param-A [p p]}] <nil>"},
		{in(`{"type":["integer","null"],"x-mcp-header":"a"}`), "[{Mcp-Param-A [p]}] <nil>"},
		{`{"properties":{"x-mcp-header":{"default":{"x-mcp-header":""}}}}`, "[] <nil>"},
		{in(`{"type":"string","x-mcp-header":""}`), "not a header name"},
		{in(`{"type":"string","x-mcp-header":"a\r\nb"}`), "not a header name"},
		{in(`{"type":"number","x-mcp-header":"a"}`), "not on a string"},
		{`{"properties":{"p":` + good + `,"q":{"type":"string","x-mcp-header":"A"}}}`, "used twice"},
		{good, "plain property"},
		{in(`{"items":` + good + `}`), "plain property"},
		{`{"anyOf":[` + in(good) + `]}`, "plain property"},
		{`{"$defs":{"d":` + in(good) + `}}`, "plain property"},
		{`{"dependencies":{"d":` + in(good) + `}}`, "plain property"},
		{deep, "64 deep"},
	} {
		if got := fmt.Sprint(Mirrors(Value(c[0]))); !strings.Contains(got, c[1]) {
			t.Errorf("%.100s: got %s, want %s", c[0], got, c[1])
		}
	}
}
