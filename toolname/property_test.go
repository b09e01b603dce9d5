package toolname_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/toolname"
)

var legalName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// join strings together least to most of the pieces. Few pieces make near misses common.
func join(r *rand.Rand, least, most int, pieces ...string) string {
	var b strings.Builder
	for range least + r.IntN(most-least+1) {
		b.WriteString(pieces[r.IntN(len(pieces))])
	}
	return b.String()
}

func TestDistinctPairsGetDistinctLegalNames(t *testing.T) {
	pieces := []string{"a", "A", "_", "-", ".", "/", "1:", "é", "\xff", "_-abcdefghij", strings.Repeat("x", 30)}
	for prefix, maxLen := range map[string]int{"ext": 64, "gw": 18, "": 15, "a_b": 128} {
		table := toolname.Table{Scheme: scheme(t, prefix, maxLen)}
		r := rand.New(rand.NewPCG(1, uint64(maxLen)))
		for range 10_000 {
			server, tool := join(r, 0, 3, pieces...), join(r, 0, 5, pieces...)
			name, err := table.Add(server, tool)
			if err != nil {
				t.Fatal(err)
			}
			if len(name) > maxLen || !legalName.MatchString(name) || !strings.HasPrefix(name, prefix) {
				t.Fatalf("%q, %q got the illegal name %q", server, tool, name)
			}
			if s, tl, ok := table.Lookup(name); !ok || s != server || tl != tool {
				t.Fatalf("%q maps back to %q, %q, not %q, %q", name, s, tl, server, tool)
			}
		}
	}
}

func TestShortServerNamesSurviveWholeAtCap48(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	s := scheme(t, "ext", 48)
	for range 10_000 {
		server, tool := join(r, 1, 24, "a", "z", "0", "-"), join(r, 0, 70, "a", "B", "_", "-", ".")
		readable := "ext_" + server + "_" + strings.ReplaceAll(tool, ".", "_")
		want := readable[:min(len(readable), 48-len("_-0123456789"))]
		if name := s.Name(server, tool); !strings.HasPrefix(name, want) || !strings.HasPrefix(name, "ext_"+server+"_") {
			t.Fatalf("%q, %q got %q, which does not start with %q", server, tool, name, want)
		}
	}
}

// FuzzNoPairTakesAnothersName reads a name back in every possible way, as a
// server would that wanted it.
func FuzzNoPairTakesAnothersName(f *testing.F) {
	f.Add("a_b", "c", uint8(45))
	f.Add("a", "b_c", uint8(45))
	f.Add("s", "a.b", uint8(29))
	f.Add("", "", uint8(0))
	f.Add("größe\xff", strings.Repeat("x", 99), uint8(3))
	f.Fuzz(func(t *testing.T, server, tool string, spare uint8) {
		maxLen := 19 + int(spare)
		s := scheme(t, "ext", maxLen)
		name := s.Name(server, tool)
		if len(name) > maxLen || !legalName.MatchString(name) {
			t.Fatalf("illegal name %q", name)
		}
		rest := strings.TrimPrefix(name, "ext_")
		for i, c := range rest {
			if c != '_' || rest[:i] == server && rest[i+1:] == tool {
				continue
			}
			if s.Name(rest[:i], rest[i+1:]) == name {
				t.Fatalf("%q, %q takes the name of %q, %q", rest[:i], rest[i+1:], server, tool)
			}
		}
	})
}
