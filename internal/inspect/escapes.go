package inspect

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mcpgateway/mcp-gateway/failure"
)

// maxLayers is how often a credential may have been escaped: in an API's reply,
// in the JSON that a tool wraps around that, and in the message.
const maxLayers = 3

// JSON's short escapes (RFC 8259, section 7), and what each stands for.
const shortEscapes, shortEscaped = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// find returns the spans of text that hold a credential, as it is or under some
// layers of escapes.
func (m *Masker) find(text string, layers int) [][2]int {
	spans := failure.Spans(text, m.spellings)
	if layers > 0 && strings.Contains(text, `\`) {
		spans = append(spans, m.findEscaped(text, layers)...)
	}
	return spans
}

// findEscaped is find for text with at least one layer. No span splits an escape.
func (m *Masker) findEscaped(text string, layers int) [][2]int {
	plain, done := make([]byte, 0, len(text)), 0
	for at, r := range escapes(text) {
		plain, done = utf8.AppendRune(append(plain, text[done:at[0]]...), r), at[1]
	}
	spans := m.find(string(append(plain, text[done:]...)), layers-1)

	// Each bound moves by what the escapes before it have shrunk.
	bounds := make([]*int, 0, 2*len(spans))
	for i := range spans {
		bounds = append(bounds, &spans[i][0], &spans[i][1])
	}
	slices.SortFunc(bounds, func(a, b *int) int { return *a - *b })
	shrunk := 0
	for at, r := range escapes(text) {
		for ; len(bounds) > 0 && *bounds[0]+shrunk < at[0]+utf8.RuneLen(r); bounds = bounds[1:] {
			*bounds[0] = min(*bounds[0]+shrunk, at[0])
		}
		if shrunk += at[1] - at[0] - utf8.RuneLen(r); len(bounds) == 0 {
			break
		}
	}
	for _, bound := range bounds {
		*bound += shrunk
	}
	return spans
}

// escapes yields the span of each JSON escape in text, and its character.
func escapes(text string) iter.Seq2[[2]int, rune] {
	return func(yield func([2]int, rune) bool) {
		for at := 0; ; {
			i := strings.IndexByte(text[at:], '\\')
			if at += i; i < 0 || at+1 == len(text) {
				return
			}
			r, size := codeUnit(text[at:]), 6
			if short := strings.IndexByte(shortEscapes, text[at+1]); short >= 0 {
				r, size = rune(shortEscaped[short]), 2
			} else if r < 0 {
				r, size = '\\', 1 // nested text need not be JSON
			} else if utf16.IsSurrogate(r) {
				if r = utf16.DecodeRune(r, codeUnit(text[at+6:])); r != utf8.RuneError {
					size = 12
				}
			}
			if !yield([2]int{at, at + size}, r) {
				return
			}
			at += size
		}
	}
}

// codeUnit reads the \uXXXX that text begins with, or returns -1.
func codeUnit(text string) rune {
	if len(text) >= 6 && text[:2] == `\u` {
		if n, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}
