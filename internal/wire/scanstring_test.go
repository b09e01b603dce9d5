package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Long strings take the path through blocks, which short fuzz inputs seldom reach.
func TestLongStringsAreJudgedAsEncodingJSONDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	sound := []string{`\\`, `\\\\`, `\"`, `\n`, `\u00e9`, "a", "]", "#", "abcdefgh", "é", "\xa2\xdc", "\x7f"}
	faulty := []string{`\`, `"`, "\x1f", "\x00", `\x`, `\u12g4`, `\é`}
	valid := 0
	for range 30_000 {
		text := []byte{'"'}
		for range random.IntN(200) {
			from := sound
			if random.IntN(200) == 0 {
				from = faulty
			}
			text = append(text, from[random.IntN(len(from))]...)
		}
		text = append(append(text, '"'), strings.Repeat(" ", random.IntN(80))...)
		s := scanner{data: text}
		got := s.skip() == nil && s.end() == nil
		if got != json.Valid(text) {
			t.Fatalf("valid is %v for %q", got, text)
		} else if got {
			valid++
		}
	}
	if valid < 10_000 || valid > 25_000 {
		t.Errorf("%d were valid: the inputs no longer test both verdicts", valid)
	}
}

func TestNoSpellingHidesAURI(t *testing.T) {
	for _, word := range []string{"uri", "_meta", "ui://a", "ext+a+b"} {
		for escaped := range 1 << len(word) {
			var spelling strings.Builder
			for i, c := range word {
				if escaped>>i&1 == 1 {
					fmt.Fprintf(&spelling, `\u%04X`, c)
				} else {
					spelling.WriteString(strings.ReplaceAll(string(c), "/", `\/`))
				}
			}
			o := Members(fmt.Appendf(nil, `{"a":[{"%s":0}],"b":["%[1]s"],"c":{"url":"user \"extra\"\n"}}`, &spelling))
			if !o[0].MayHoldURI() || !o[1].MayHoldURI() || o[2].MayHoldURI() {
				t.Errorf("%s: got %v, %v, %v", &spelling, o[0].MayHoldURI(), o[1].MayHoldURI(), o[2].MayHoldURI())
			}
			if !o.With("c", o[1].Value)[2].MayHoldURI() {
				t.Error("a new value kept the verdict on the old one")
			}
		}
	}
}

func TestBuffersHaveRoomAndWasteLittle(t *testing.T) {
	for size := 1; size < 40<<20; size += 1 + size/7 {
		b := NewBuffer(size)
		if len(b.B) != 0 || cap(b.B) < size || cap(b.B) > max(1024, size*8/5) {
			t.Errorf("asked for %d, got length %d and room for %d", size, len(b.B), cap(b.B))
		}
		b.Release()
	}
}

func TestMetaIsEncodedInsideTheBody(t *testing.T) {
	meta := Members(Value(`{"k":1}`))
	for want, m := range map[string]Message{
		`{"jsonrpc":"2.0","method":"m","params":{"_meta":{"k":1}}}`: {Method: "m", Meta: meta},
		`{"jsonrpc":"2.0","id":1,"result":{"k":1,"_meta":{"k":1}}}`: {ID: Int(1), Result: meta, Meta: meta},
	} {
		if got := m.Encode("", "").B; !bytes.Equal(got, []byte(want)) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
