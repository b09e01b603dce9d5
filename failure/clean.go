package failure

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxDetail is the greatest length of [Failure.Detail], in bytes.
const MaxDetail = 300

const (
	ellipsis = "…"

	// maxScan bounds the text that is searched for the shapes of credentials.
	maxScan = 8 << 10
)

// clean makes text fit for [Failure.Detail]. The order matters: flattening can
// join the pieces of a secret, and cutting can make one unrecognizable.
func clean(text string, known spellings) string {
	text = known.mask(oneLine(text))
	text = cut(known.maskStump(text), maxScan)
	return cut(maskCredentials(cutURLs(text)), MaxDetail)
}

// oneLine returns text as valid UTF-8 with single spaces, and without the
// characters that hide or reorder text for a reader.
func oneLine(text string) string {
	visible := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r < utf8.RuneSelf && unicode.IsPrint(r):
			return r
		case !unicode.IsPrint(r), unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		}
		return r
	}, text)
	return strings.Join(strings.Fields(visible), " ")
}

// cut shortens text to at most limit bytes, between characters.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}
