package wire

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Nearly all of a large message is the content of strings, so this file looks
// at eight bytes at a time. In the words that result, the high bit of each byte
// is a verdict on the byte of input in that place.
const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
	lows  = 0x7f * ones
)

// plainUntil returns the place of the first quote, backslash or control
// character from i on. Within the last eight bytes it may stop short.
func plainUntil(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		// Flipping one bit puts the quote next to the control characters. Only
		// the lowest verdict is exact.
		if special := (((w ^ 2*ones) - 0x21*ones) | ((w ^ '\\'*ones) - ones)) &^ w & highs; special != 0 {
			return i + bits.TrailingZeros64(special)>>3
		}
	}
	return i
}

// isPlain reports whether data[start:end], which is plain up to its last byte,
// is a whole string that needs no closer look.
func isPlain(data []byte, start, end int) bool {
	return byteAt(data, end-1) == '"' && !startsURI[data[start+1]]
}

// string reads the string at start, which is plain until i, and reports whether
// it holds an escape.
func (s *scanner) string(start, i int) (escaped bool, err error) {
	data := s.data
	if text := data[start+1:]; len(text) >= 4 && startsURI[text[0]] && mayConcernURI(text) {
		s.uris++
	}
	if s.pos = start; s.trusting && s.hop() {
		return bytes.IndexByte(data[i:s.pos], '\\') >= 0, nil
	}
	for careful := i + 64; ; i = plainUntil(data, i) { // a short string is not worth a block
		switch {
		case i >= len(data) || data[i] < ' ':
			return false, s.fail(i, "control character in a string")
		case data[i] == '"':
			s.pos = i + 1
			return escaped, nil
		case data[i] != '\\':
			i++
		case i >= careful:
			i, escaped = skipBlocks(data, i), true
			careful = i + 64
		case i+1 < len(data) && shortEscape[data[i+1]]:
			i, escaped = i+2, true
		case i+5 < len(data) && isUnicodeEscape(data[i+1:]):
			i, escaped = i+6, true
		default:
			return false, s.fail(i, "invalid escape")
		}
	}
}

// skipBlocks passes over blocks of 64 bytes that are valid string content. It
// starts and stops where no escape is open, and leaves the end of the string and
// any fault to its caller. Stopping at each escape would cost a mispredicted
// branch, so as in simdjson (Langdale and Lemire, 2019) it works on bit sets.
func skipBlocks(data []byte, i int) int {
	var open uint64 // 1 if the last block ended in the middle of an escape
	for ; i+64+5 <= len(data); i += 64 {
		block := data[i : i+64+5]
		quotes, slashes, controls := classify((*[64]byte)(block))
		// In a run of backslashes, every second one begins an escape. The
		// subtraction's borrow runs the length of each, and shows its parity.
		const odd = 0xaaaaaaaaaaaaaaaa
		starts := slashes &^ open
		pattern := (starts<<1 | odd) - starts ^ odd
		escapes := pattern ^ (slashes | open)
		if controls || quotes&^escapes != 0 {
			break
		}
		// How many other escapes there are cannot be predicted, but it is seldom more
		// than two. So the first and the last are checked without asking if they exist.
		rest := escapes &^ (quotes | slashes)
		first, last := bits.TrailingZeros64(rest|1<<63)&63, (bits.Len64(rest|1)-1)&63
		rest &^= bit(shortEscape[block[first]])<<first | bit(shortEscape[block[last]])<<last
		for ; rest != 0; rest &= rest - 1 {
			if at := bits.TrailingZeros64(rest) & 63; !shortEscape[block[at]] && !isUnicodeEscape(block[at:]) {
				return i - int(open)
			}
		}
		open = (pattern & slashes) >> 63
	}
	return i - int(open)
}

// patterns is a variable so that the compiler keeps them in registers. It would
// load a 64-bit constant anew for each use.
var patterns = struct{ lows, highs, quote, slash, space, gather uint64 }{
	lows, highs, '"' * ones, '\\' * ones, (0x80 - ' ') * ones, 0x0002040810204081,
}

// classify returns a bit for each quote and each backslash in a block, and
// whether it has a control character.
func classify(block *[64]byte) (quotes, slashes uint64, controls bool) {
	lows, highs, quote, slash, space, gather := patterns.lows, patterns.highs, patterns.quote, patterns.slash, patterns.space, patterns.gather
	printable := highs
	add := func(w uint64) {
		low := w & lows
		// A verdict is 0 for a match. The multiplication lines all eight up in the top byte.
		quotes = quotes<<8 | ((low^quote)+lows|w)&highs*gather>>56
		slashes = slashes<<8 | ((low^slash)+lows|w)&highs*gather>>56
		printable &= low + space | w
	}
	// Unrolled, this is half as fast again.
	add(binary.LittleEndian.Uint64(block[56:]))
	add(binary.LittleEndian.Uint64(block[48:]))
	add(binary.LittleEndian.Uint64(block[40:]))
	add(binary.LittleEndian.Uint64(block[32:]))
	add(binary.LittleEndian.Uint64(block[24:]))
	add(binary.LittleEndian.Uint64(block[16:]))
	add(binary.LittleEndian.Uint64(block[8:]))
	add(binary.LittleEndian.Uint64(block[0:]))
	return ^quotes, ^slashes, printable != highs
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func isUnicodeEscape(b []byte) bool {
	return b[0] == 'u' && hex[b[1]] && hex[b[2]] && hex[b[3]] && hex[b[4]]
}

var shortEscape, hex = byteSet(`"\/bfnrt`), byteSet("0123456789abcdefABCDEF")

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

var startsURI = byteSet(`ue_\`)

// mayConcernURI reports whether the string that starts here could be the name
// "uri" or "_meta", an app's URI or a namespaced one, however it is escaped.
// See Member.MayHoldURI.
func mayConcernURI(text []byte) bool {
	switch string(text[:4]) {
	case `uri"`, `ui:/`, `ui:\`, `ext+`, `ext\`, `_met`:
		return true
	}
	for i, c := range text[:4] {
		if c == '\\' { // only a letter or ":" would matter
			return bytes.HasPrefix(text[i:], []byte(`\u00`)) && i+4 < len(text) && (text[i+4] >= '5' || i > 0)
		}
	}
	return false
}
