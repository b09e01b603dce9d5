//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// A shape is what a payload is made of.
type shape int

const (
	flat    shape = iota // one text
	records              // an array of small objects
	deep                 // an array of values that each nest 500 levels
)

// payload returns a JSON value of about the given size, the same for each seed.
func payload(seed, size int, form shape) []byte {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	if form == flat {
		encoded, _ := json.Marshal(prose(random, size))
		return encoded
	}
	out := []byte{'['}
	for i := 0; len(out) < size; i++ {
		text, _ := json.Marshal(prose(random, 8+random.IntN(40)))
		if form == deep {
			out = fmt.Appendf(out, "%s%s%s,", strings.Repeat(`{"n":1,"in":[`, 250), text, strings.Repeat("]}", 250))
			continue
		}
		out = fmt.Appendf(out, `{"n":%d,"score":%.4f,"open":true,"owner":{"login":"u%d","teams":[{"tags":["a","b"],"parent":null}]},"title":%s},`,
			i, random.Float64(), random.IntN(1e6), text)
	}
	out[len(out)-1] = ']'
	return out
}

var words = strings.Fields("the of a server request gateway tool returns when with error value is not and for each naïve message in to")

// prose returns text with a quoted word or a line break every eight words or so.
func prose(random *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		switch word := words[random.IntN(len(words))]; random.IntN(16) {
		case 0:
			b.WriteString(`"` + word + `" `)
		case 1:
			b.WriteString(word + ".\n")
		default:
			b.WriteString(word + " ")
		}
	}
	return strings.ToValidUTF8(b.String()[:size], "")
}
