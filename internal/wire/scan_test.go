package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

var jsonSeeds = []string{
	`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"n":9007199254740993}}}`,
	`{"result":{"content":[{"type":"text","text":"a \"b\"\n\u00e9\ud83d\ude00 é"}]},"jsonrpc":"2.0","id":"x"}`,
	`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no","data":[1.5e-3,true,null]}}`,
	" {\r\n\"jsonrpc\" : \"2.0\" ,\t\"method\":\"m\", \"params\":{\"a\":1,\"\\u0061\":2}} ",
	`{"jsonrpc":"2.0","method":"m","params":{"a":1},"params":[],"result":null}`,
	`{"a":"\ud800x","\udc00":-0,"b":[[],{}]}`, `[1,"a",{"b":"c"}]`, `"1234567\\"`, "\"12345678\x1f\"", "\"\xff\"",
	`{"a":01}`, `{"a":1.}`, `{"a":1e}`, `{"a":tru}`, `{"a":1,}`, `[1,]`, `{"a" 1}`, `"\u12g4"`, `"\x"`, `{}{}`, "{}\x00", ``,
}

func addSeeds(f *testing.F) {
	for _, seed := range jsonSeeds {
		f.Add([]byte(seed))
	}
}

// plainMembers is the reference for splitting an object. The last of a name counts.
func plainMembers(data []byte) (members map[string]json.RawMessage) {
	if json.Unmarshal(data, &members) != nil {
		return nil
	}
	return members
}

func plainText(v json.RawMessage) (text string) {
	_ = json.Unmarshal(v, &text) // any other value is no text
	return text
}

func checkMembers(t *testing.T, got Object, data []byte) {
	t.Helper()
	want := plainMembers(data)
	for _, m := range got {
		if _, ok := want[m.Name]; !ok {
			t.Fatalf("%q: extra member %q", data, m.Name)
		}
	}
	for name, value := range want {
		if !bytes.Equal(got.Get(name), value) || got.Text(name) != plainText(value) {
			t.Fatalf("%q: member %q is %q, want %q", data, name, got.Get(name), value)
		}
	}
}

func FuzzScannerAgreesWithTheLibraries(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) > MaxDepth {
			t.Skip("it could pass the depth limit, which the references lack")
		}
		for unique, want := range map[bool]bool{
			false: json.Valid(data),
			true:  jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true)),
		} {
			s := scanner{data: data, unique: unique}
			if got := s.skip() == nil && s.end() == nil; got != want && (!unique || utf8.Valid(data)) {
				t.Fatalf("%q with unique=%v: valid is %v", data, unique, got)
			}
		}
		if o, err := ParseObject(data); err == nil && utf8.Valid(data) {
			checkMembers(t, o, data)
			checkMembers(t, o, o.JSON())
		}
	})
}

func FuzzEnvelopeAgreesWithEncodingJSON(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse(data)
		strict, refusal := ParseStrict(data)
		if refusal == nil && (err != nil || !bytes.Equal(strict.Encode("", "").B, m.Encode("", "").B)) {
			t.Fatalf("%q: ParseStrict accepts it, and Parse gives %+v, %v", data, m, err)
		}
		if refusal == nil && !jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true)) {
			t.Fatalf("%q: ParseStrict accepts it", data)
		}
		if err != nil {
			return
		}
		want := plainMembers(bytes.ToValidUTF8(data, []byte("\uFFFD")))
		if want == nil || m.ID != nil && !bytes.Equal(m.ID, want["id"]) || m.Method != "" && m.Method != plainText(want["method"]) {
			t.Fatalf("%q: got %+v", data, m)
		}
		if m.Method != "" {
			checkMembers(t, m.Params, want["params"])
		} else if m.Error == nil {
			checkMembers(t, m.Result, want["result"])
		}
		if line := m.Encode("", "").B; !json.Valid(line) || bytes.ContainsAny(line, "\r\n") {
			t.Fatalf("%q is encoded as %q", data, line)
		}
	})
}

func TestEveryByteIsJudgedAtEveryPlaceInAString(t *testing.T) {
	for c := range 256 {
		for place := range 18 {
			data := []byte(`"` + strings.Repeat("é", 9) + `"`)
			data[1+place] = byte(c)
			s := scanner{data: data}
			if got := s.skip() == nil && s.end() == nil; got != json.Valid(data) {
				t.Fatalf("%q: valid is %v", data, got)
			}
		}
	}
}

// The fuzzers seldom build what is deep or wide enough to fill a nesting or to pass fewNames.
func TestDeepAndWideValuesAreJudgedAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var tree func(depth int) string
	tree = func(depth int) string {
		if depth == 0 {
			return []string{`1`, `"a"`, `{}`, `[]`, `null`, `{"0":[]}`}[random.IntN(6)]
		}
		items := make([]string, 1+random.IntN(2)+random.IntN(30)/29*random.IntN(3*fewNames))
		isObject, spine := random.IntN(2) == 0, random.IntN(len(items))
		for i := range items {
			if items[i] = tree(0); i == spine {
				items[i] = tree(depth - 1)
			} else if random.IntN(50) == 0 {
				items[i] = tree(1)
			}
			if name := i; isObject {
				if random.IntN(400) == 0 {
					name = random.IntN(len(items))
				}
				items[i] = fmt.Sprintf(`"%d":%s`, name, items[i])
			}
		}
		if isObject {
			return "{" + strings.Join(items, ",") + "}"
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	verdicts := map[bool]int{}
	for range 1500 {
		data := []byte(tree(random.IntN(200)))
		if at := random.IntN(len(data)); strings.IndexByte("[]{}", data[at]) >= 0 {
			data[at] ^= '[' ^ '{'
		}
		s := scanner{data: data, unique: true}
		got := s.skip() == nil && s.end() == nil
		if verdicts[got]++; got != jsontext.Value(data).IsValid() {
			t.Fatalf("valid is %v for %s", got, data)
		}
	}
	if min(verdicts[true], verdicts[false]) < 300 {
		t.Errorf("the inputs no longer test both verdicts: %v", verdicts)
	}
}

func resultOf(value string) []byte {
	return []byte(`{"jsonrpc":"2.0","id":1,"result":{"value":` + value + `}}`)
}

func textMessage(size int) []byte {
	const line = "She said \"go on\", and the line ended right here, as lines do.\n"
	return resultOf(string(String(strings.Repeat(line, size/len(line)+1)[:size])))
}

func structuredMessage(depth int, key string) []byte {
	tree := `{"id":12345,"ok":true,"tags":["a","b"],"score":-1.5e3}`
	for range depth {
		tree = fmt.Sprintf(`{"%s":"node","children":[%s,%[2]s]}`, key, tree)
	}
	return resultOf(tree)
}

func TestAllocationsDoNotGrowWithSize(t *testing.T) {
	lenient := func(data []byte) { _, _ = Parse(data) }
	strict := func(data []byte) { _, _ = ParseStrict(data) }
	for name, c := range map[string]struct {
		parse        func([]byte)
		small, large []byte
	}{
		"text":         {lenient, textMessage(64), textMessage(256 << 10)},
		"strict text":  {strict, textMessage(64), textMessage(256 << 10)},
		"tree":         {lenient, structuredMessage(1, "name"), structuredMessage(10, "name")},
		"escaped keys": {lenient, structuredMessage(1, `\u540d`), structuredMessage(10, `\u540d`)},
		"strict rows":  {strict, resultOf(`[{"a":1}]`), resultOf("[" + strings.Repeat(`{"a":1},`, 10_000) + "{}]")},
	} {
		small := testing.AllocsPerRun(5, func() { c.parse(c.small) })
		if large := testing.AllocsPerRun(5, func() { c.parse(c.large) }); large > small {
			t.Errorf("%s: %v allocations when small, %v when large", name, small, large)
		}
	}
}
