package wire

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// prose has escapes at irregular places, which no branch predictor learns.
func prose(random *rand.Rand, size int) Value {
	words := strings.SplitAfter("the of a server \"request\" gateway tool returns.\n when with error value is not naïve ", " ")
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(words[random.IntN(len(words))])
	}
	return String(b.String())
}

func arrayOf(size int, element func() string) []byte {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(element() + ",")
	}
	return resultOf("[" + b.String() + "0]")
}

func BenchmarkParse(b *testing.B) {
	const size = 256 << 10
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		name string
		data []byte
	}{
		{"small", textMessage(64)},
		{"text", resultOf(string(prose(random, size)))},
		{"records", arrayOf(size, func() string {
			return fmt.Sprintf(`{"n":%d,"score":%.4f,"open":true,"owner":{"login":"u1","teams":[{"tags":["a","b"],"parent":null}]},"title":%s}`,
				random.IntN(2000), random.Float64(), prose(random, 8+random.IntN(40)))
		})},
		{"deep", arrayOf(size, func() string { return strings.Repeat(`{"n":1,"in":[`, 250) + strings.Repeat("]}", 250) })},
	} {
		for name, parse := range map[string]func() bool{
			"lenient": func() bool { _, err := Parse(c.data); return err == nil },
			"strict":  func() bool { _, err := ParseStrict(c.data); return err == nil },
		} {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(c.data)))
				b.ReportAllocs()
				for b.Loop() {
					if !parse() {
						b.Fatal("refused")
					}
				}
			})
		}
	}
}
