// Package hidden deals with text that a model reads and a person does not see.
package hidden

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// maxInvisibleRun is the most invisible characters in a row that emoji and
// joined scripts need. A longer run can spell a message.
const maxInvisibleRun = 3

// flags takes out the emoji that are spelt with tags: those of England, Scotland and Wales.
var flags = strings.NewReplacer(flag("gbeng"), " ", flag("gbsct"), " ", flag("gbwls"), " ")

func flag(region string) string {
	return blackFlag + strings.Map(func(r rune) rune { return 0xe0000 + r }, region+"\x7f")
}

const blackFlag = "\U0001f3f4"

// In reports whether text has Unicode tags, bidirectional controls, terminal
// escapes, or a long run of other invisible characters. It lets pass what emoji
// and ordinary writing need.
func In(text string) bool {
	if strings.Contains(text, blackFlag) { // since replacing always copies
		text = flags.Replace(text)
	}
	run, previous, marked := 0, ' ', false
	for _, r := range text {
		switch {
		case r >= ' ' && r < 0x7f, r == '\t', r == '\n', r == '\r':
			run = 0
		case r == '\x1b', r == '\b', r == 0x90, r == 0x9b, r == 0x9d: // ESC, backspace, DCS, CSI, OSC
			return true
		case r == 0x200e, r == 0x200f, r == 0x61c: // the direction marks
			run, marked = run+1, true
		case r >= 0xe0000 && r <= 0xe007f, unicode.Is(unicode.Bidi_Control, r):
			return true
		case r >= 0xe0100 && r <= 0xe01ef && !unicode.Is(unicode.Han, previous): // these select forms of ideographs
			return true
		case invisible(r), unicode.IsControl(r):
			run++
		default:
			run = 0
		}
		previous = r
		if run > maxInvisibleRun {
			return true
		}
	}
	return marked && !strings.ContainsFunc(text, rightToLeft)
}

func rightToLeft(r rune) bool {
	return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
}

func invisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Reveal writes each character that would not show, other than a line feed, as
// a JSON escape. Compact or space-indented JSON stays the same JSON.
func Reveal(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r == '\n' || r >= ' ' && r < 0x7f || unicode.IsPrint(r) && !invisible(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// maxIndented is the deepest value that is indented, so that the spaces cannot dwarf it.
const maxIndented = 40

// JSON returns a valid value for a person to read: indented, in order, and with nothing hidden.
func JSON(v wire.Value) string {
	text := jsontext.Value(slices.Clone(wire.Canonical(v)))
	if !isDeep(v) {
		_ = text.Indent(jsontext.WithIndent("  ")) // or else it stays as it is
	}
	return Reveal(string(text))
}

func isDeep(v wire.Value) bool {
	in := jsontext.NewDecoder(bytes.NewReader(v), wire.AsSent)
	for in.StackDepth() <= maxIndented {
		if _, err := in.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
