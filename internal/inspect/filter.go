package inspect

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxHead bounds the start of a spelling that a filter knows. More would make
// it faster, but larger.
const maxHead = 24

// A filter rules out nearly every clean text without reading most of it. It
// knows each word of a few bytes in the head of each spelling, however that is
// escaped. So one word in every stride of a text is enough to look up.
type filter struct {
	width, stride int      // of a word, and between words
	hashes        []uint32 // of the words, sorted
	bloom         []uint64 // two bits for each hash, which spare most searches
}

func newFilter(spellings, credentials []string) *filter {
	head := maxHead
	for _, s := range spellings {
		head = min(head, len(s))
	}
	f := &filter{width: min(8, head-2)}
	f.stride = head - f.width + 1

	type state struct {
		rest string
		size int
		word uint64 // the last eight bytes
		bare bool   // it is a credential as given
	}
	seen := map[state]bool{}
	var walk func(state)
	walk = func(from state) {
		if from.size == head || seen[from] {
			return
		}
		seen[from] = true
		_, n := utf8.DecodeRuneInString(from.rest)
		for _, form := range forms(from.rest[:n], from.bare) {
			to := from
			to.rest = from.rest[n:]
			for _, c := range []byte(form[:min(len(form), head-from.size)]) {
				to.word = to.word>>8 | uint64(c)<<56
				if to.size++; to.size >= f.width {
					f.hashes = append(f.hashes, hash(to.word>>(64-8*f.width), f.multiplier()))
				}
			}
			walk(to)
		}
	}
	for _, s := range spellings {
		walk(state{rest: s, bare: slices.Contains(credentials, s)})
	}
	slices.Sort(f.hashes)
	f.hashes = slices.Clone(slices.Compact(f.hashes))
	f.bloom = make([]uint64, 1<<bits.Len(uint(len(f.hashes)/2)))
	for _, h := range f.hashes {
		f.bloom[int(h>>12)&(len(f.bloom)-1)] |= twoBits(h)
	}
	return f
}

// forms returns the ways to write a character under up to maxLayers of escapes.
// No encoder escapes letters, digits or "-._%". To keep the filter small, these
// get one layer, and only in a bare credential.
func forms(char string, bare bool) []string {
	all, backslashes := []string{char}, 1<<maxLayers-1
	if c := char[0]; c|0x20-'a' < 26 || c-'0' < 10 || strings.ContainsAny(char, "-._%") {
		if backslashes = 1; !bare {
			return all
		}
	}
	for n := range backslashes {
		lead := strings.Repeat(`\`, n+1)
		if i := strings.Index(shortEscaped, char); i >= 0 {
			all = append(all, lead+shortEscapes[i:i+1])
		}
		var lower, upper string
		for _, unit := range utf16.Encode([]rune(char)) {
			lower += fmt.Sprintf("%su%04x", lead, unit)
			upper += fmt.Sprintf("%su%04X", lead, unit)
		}
		all = append(all, lower, upper)
	}
	return slices.Compact(all)
}

// multiplier is shifted so that the bytes beyond a word's width drop out.
func (f *filter) multiplier() uint64 { return 0x9e3779b97f4a7c15 << (64 - 8*f.width) }

func hash(word, multiplier uint64) uint32 { return uint32(word * multiplier >> 32) }

func twoBits(h uint32) uint64 { return 1<<(h&63) | 1<<(h>>26) }

// mayHold is false if text certainly holds no credential.
func (f *filter) mayHold(text []byte) bool {
	bloom, stride, multiplier := f.bloom, f.stride, f.multiplier()
	i := stride - 1
	for ; i+8 <= len(text); i += stride {
		h := hash(binary.LittleEndian.Uint64(text[i:i+8]), multiplier)
		if twoBits(h)&^bloom[int(h>>12)&(len(bloom)-1)] == 0 && f.knows(h) {
			return true
		}
	}
	for ; i+f.width <= len(text); i += stride {
		var last [8]byte
		copy(last[:], text[i:])
		if f.knows(hash(binary.LittleEndian.Uint64(last[:]), multiplier)) {
			return true
		}
	}
	return false
}

func (f *filter) knows(h uint32) bool {
	_, found := slices.BinarySearch(f.hashes, h)
	return found
}
