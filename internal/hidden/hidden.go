// Package hidden deals with text that a model reads and a person does not see.
package hidden

import (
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

// In reports whether text has Unicode tags, bidirectional controls, terminal
// escapes, or a long run of other invisible characters.
func In(text string) bool {
	run := 0
	for _, r := range text {
		switch {
		case r >= ' ' && r < 0x7f:
			run = 0
		case r == '\x1b', r == '\b', r == 0x90, r == 0x9b, r == 0x9d: // ESC, backspace, DCS, CSI, OSC
			return true
		case r >= 0xe0000 && r <= 0xe007f, unicode.Is(unicode.Bidi_Control, r):
			return true
		case invisible(r):
			if run++; run > maxInvisibleRun {
				return true
			}
		default:
			run = 0
		}
	}
	return false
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

// JSON returns a valid value for a person to read: indented, in order, and with nothing hidden.
func JSON(v wire.Value) string {
	indented := jsontext.Value(slices.Clone(wire.Canonical(v)))
	_ = indented.Indent(jsontext.WithIndent("  "))
	return Reveal(string(indented))
}
