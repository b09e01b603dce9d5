package inspect_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/inspect"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const token = "ghp_x7Kq2Vm9Rz4Tn8Wb3Hc6"

var credentials = []string{token, "a/b+c<d&é😀\"z", "12345678", "next-secret", `back\slash\`}

var masked = map[string]string{
	`{ "a" : "\u00e9\/ ` + token + `\n", "n": 1.50 }`:     `{ "a" : "\u00e9\/ [redacted]\n", "n": 1.50 }`,
	`{"` + token + `":[-912345678.5e1,true,1234567]}`:     `{"[redacted]":["[redacted]",true,1234567]}`,
	`"a\/b\u002Bc\u003cd\u0026\u00e9\ud83d\ude00\"z"`:     `"[redacted]"`,
	`"{\"k\":\"a\\\/b+c<d&\\u00e9😀\\\"z\"}"`:              `"{\"k\":\"[redacted]\"}"`,
	`"a\\\\/b+c<d&é😀\\\\\\\"z!"`:                          `"[redacted]!"`,
	`"\u0067h\u0070\u005Fx7Kq2Vm9Rz4Tn8Wb3Hc\u0036"`:      `"[redacted]"`,
	`"?k=a%2Fb%2Bc%3Cd%26%C3%A9%F0%9F%98%80%22z"`:         `"?k=[redacted]"`,
	`["back\\slash\\","` + token + token + `\ud800"]`:     `["[redacted]","[redacted][redacted]\ud800"]`,
	`["\next-secret","\u12345678","` + token[:23] + `!"]`: `["\next-secret","\u12345678","` + token[:23] + `!"]`,
	`12345678`: `"[redacted]"`,
}

func TestOnlyTheCredentialChanges(t *testing.T) {
	m := inspect.NewMasker(credentials)
	for in, want := range masked {
		v := wire.Value(in)
		if got := m.Value(v); string(got) != want || string(v) != in {
			t.Errorf("%s\n got %s\nwant %s", in, got, want)
		}
	}
}

func TestACredentialIsNotTakenApart(t *testing.T) {
	const text = "battery, postgres"
	if got := inspect.NewMasker([]string{"horse battery", "postgres:postgres@"}).Text(text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestBinaryContentStaysBase64(t *testing.T) {
	for _, before := range []string{"K=", "KE=", "KEY="} {
		in, _ := json.Marshal(map[string][]byte{"blob": []byte(before + token + "\n\xff")})
		var out map[string][]byte
		if err := json.Unmarshal(inspect.NewMasker(credentials).Value(in), &out); err != nil || string(out["blob"]) != before+"[redacted]\n\xff" {
			t.Errorf("got %q, %v", out, err)
		}
	}
}

func TestAnObjectIsCopiedBeforeItIsMasked(t *testing.T) {
	const in = `{"a":1,"` + token + `":2,"b":["` + token + `"]}`
	o := wire.Members(wire.Value(in))
	if got := inspect.NewMasker(credentials).Object(o).JSON(); string(got) != `{"a":1,"[redacted]":2,"b":["[redacted]"]}` || string(o.JSON()) != in {
		t.Errorf("%s became %s", o.JSON(), got)
	}
}

func TestWhatIsCleanIsReturnedWithoutAllocating(t *testing.T) {
	if inspect.NewMasker([]string{"", "short"}) != nil {
		t.Error("a masker without credentials is not nil")
	}
	for _, m := range []*inspect.Masker{nil, inspect.NewMasker([]string{token})} {
		for name, v := range cleanResults(4096) {
			o, text := wire.Members(v), string(v)
			if n := testing.AllocsPerRun(5, func() {
				if &m.Value(v)[0] != &v[0] || &m.Object(o)[0] != &o[0] || m.Text(text) != text || m.Value(nil) != nil {
					t.Errorf("%s was copied", name)
				}
			}); n != 0 {
				t.Errorf("%s: %v allocations", name, n)
			}
		}
	}
}

// escape writes text as the inside of a JSON string, choosing among the legal forms.
func escape(r *rand.Rand, text string, letters bool) string {
	var b strings.Builder
	for _, c := range text {
		switch special := c > 127 || strings.ContainsRune("/+=<&\"\n ", c); {
		case (special || letters) && r.IntN(3) == 0:
			format := []string{`\u%04x`, `\u%04X`}[r.IntN(2)]
			for _, unit := range utf16.Encode([]rune{c}) {
				fmt.Fprintf(&b, format, unit)
			}
		case c == '\n':
			b.WriteString(`\n`)
		case c == '"' || c == '\\' || c == '/' && r.IntN(2) == 0:
			b.WriteString(`\` + string(c))
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}

func TestMaskingAgreesWithDecodingAndReplacing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func(alphabet string, n int) string {
		from, out := []rune(alphabet), make([]rune, n)
		for i := range out {
			out[i] = from[r.IntN(len(from))]
		}
		return string(out)
	}
	for range 100 {
		credential := "K" + random([]string{"abcXYZ019_-", "abcXYZ019abcXYZ019/+<&\"é😀"}[r.IntN(2)], 4+r.IntN(30)) + "Q"
		m := inspect.NewMasker([]string{credential})
		spellings := slices.DeleteFunc(failure.Spellings(credential), func(s string) bool { return strings.Contains(s, `\`) })
		for range 100 {
			spelling := []string{credential, spellings[r.IntN(len(spellings))], credential[:len(credential)-1]}[r.IntN(3)]
			before, after := random("!é😀\"\n ", r.IntN(30)), random("!é😀\"\n ", r.IntN(3))
			want := before + spelling + after
			if slices.Contains(spellings, spelling) {
				want = before + "[redacted]" + after
			}
			text, layers := before+spelling+after, 1+r.IntN(3)
			for range layers {
				text = escape(r, text, layers == 1 && spelling == credential)
			}
			got := string(m.Value(wire.Value(`"` + text + `"`)))
			for got = got[1 : len(got)-1]; layers > 0; layers-- {
				if err := json.Unmarshal([]byte(`"`+got+`"`), &got); err != nil {
					t.Fatalf("%q in %s: %v", credential, text, err)
				}
			}
			if got != want {
				t.Fatalf("%q in %s\n got %q\nwant %q", credential, text, got, want)
			}
		}
	}
}

func FuzzValue(f *testing.F) {
	for in := range masked {
		f.Add(in, uint8(0))
	}
	m := inspect.NewMasker(credentials)
	f.Fuzz(func(t *testing.T, in string, n uint8) {
		if got := m.Value(wire.Value(in)); json.Valid([]byte(in)) && !json.Valid(got) {
			t.Errorf("got %s", got)
		}
		credential, half := credentials[int(n)%len(credentials)], min(int(n), len(in))
		text := in[:half] + credential + in[half:]
		v, _ := json.Marshal(text)
		if got := m.Value(v); !json.Valid(got) || strings.Contains(wire.Text(got), credential) || strings.Contains(m.Text(text), credential) {
			t.Errorf("got %s and %q", got, m.Text(text))
		}
	})
}

// cleanResults returns results of about the given size, by their kind of text.
func cleanResults(size int) map[string]wire.Value {
	r := rand.New(rand.NewPCG(3, 4))
	words := strings.Fields(`the gateway "said" that every server should answer, within reason, before its deadline passes. größe <b> 太大 R&D`)
	word := func() string { return words[r.IntN(len(words))] }
	results := map[string]wire.Value{}
	for name, next := range map[string]func() string{
		"prose":   func() string { return word() + string("     \n"[r.IntN(6)]) },
		"nested":  func() string { return fmt.Sprintf(`{"id":%d,"title":%q},`, r.Uint32(), word()) },
		"base64":  func() string { return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%018x", r.Uint64())) },
		"escapes": func() string { return fmt.Sprintf("<%c&%s>", 'a'+r.IntN(26), word()) },
	} {
		var b strings.Builder
		for b.Len() < size-40 {
			quoted, _ := json.Marshal(next())
			b.Write(quoted[1 : len(quoted)-1])
		}
		results[name] = wire.Value(`{"content":[{"type":"text","text":"` + b.String() + `"}]}`)
	}
	return results
}

func benchmarkValue(b *testing.B, name string, m *inspect.Masker, v wire.Value) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		m.Value(v)
		for b.Loop() {
			m.Value(v)
		}
	})
}

func BenchmarkClean(b *testing.B) {
	for kind, credentials := range map[string][]string{
		"token": {token}, "password": {"S3cr3t!pw"},
		"three": {token, "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "9f86d081884c7d659a2f"},
	} {
		for _, size := range []int{200, 256 << 10} {
			for name, v := range cleanResults(size) {
				benchmarkValue(b, fmt.Sprint(kind, "/", size, "/", name), inspect.NewMasker(credentials), v)
			}
		}
	}
}

func BenchmarkHostile(b *testing.B) {
	for name, unit := range map[string]string{"credential": token, "prefix": token[:23], "escaped": `\u0067` + token[1:] + `\\\\`, "strings": token + `","`} {
		for _, n := range []int{10_000, 100_000} {
			benchmarkValue(b, fmt.Sprint(name, "/", n), inspect.NewMasker([]string{token}), wire.Value(`["`+strings.Repeat(unit, n)+`"]`))
		}
	}
}

func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		inspect.NewMasker([]string{token}).Text("")
	}
}
