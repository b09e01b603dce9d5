package failure

import (
	"slices"
	"strings"
)

const (
	redacted = "[redacted]"

	// minSecret keeps values such as "1", "true" and "debug" from shredding ordinary text.
	minSecret = 6
)

// Secrets are values that must not appear in text. Each is masked as it is and
// in its URL-escaped, JSON-escaped and base64 forms. So are the lines of a value
// that has several, the credential in a value such as "Bearer abc123", and the
// user info, path and query of a URL. Values shorter than six bytes are ignored.
type Secrets []string

// Mask replaces each secret in text with "[redacted]". It changes nothing else,
// and keeps the number of lines.
func (s Secrets) Mask(text string) string { return s.spellings().mask(text) }

// Masker returns Mask with its preparation done, for masking many texts.
func (s Secrets) Masker() func(text string) string { return s.spellings().mask }

// spellings are all the forms in which some secrets may show up.
type spellings []string

func (s Secrets) spellings() spellings {
	var all spellings
	for _, secret := range s {
		for _, part := range parts(secret) {
			all = append(all, Spellings(part)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Spans returns the start and end of each place where text holds one of the
// spellings, ordered by start. They may overlap.
func Spans(text string, spellings []string) [][2]int {
	var spans [][2]int
	for _, spelling := range spellings {
		for from := 0; from < len(text); from++ {
			i := strings.Index(text[from:], spelling)
			if i < 0 {
				break
			}
			from += i
			spans = append(spans, [2]int{from, from + len(spelling)})
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	return spans
}

// mask hides every byte that is part of any spelling, so that a secret which
// overlaps or contains another leaves nothing behind.
func (known spellings) mask(text string) string {
	var b strings.Builder
	done := 0
	for _, span := range Spans(text, known) {
		if span[0] >= done {
			b.WriteString(text[done:span[0]] + redacted)
			done = span[0]
		}
		if span[1] > done {
			b.WriteString(strings.Repeat("\n", strings.Count(text[done:span[1]], "\n")))
			done = span[1]
		}
	}
	return b.String() + text[done:]
}

// maskStump hides the start of a secret at the end of a text that has been cut.
func (known spellings) maskStump(text string) string {
	kept, wasCut := strings.CutSuffix(text, ellipsis)
	if !wasCut {
		return text
	}
	stump := 0
	for _, spelling := range known {
		for n := max(minSecret, stump); n <= min(len(spelling), len(kept)); n++ {
			if strings.HasSuffix(kept, spelling[:n]) {
				stump = n
			}
		}
	}
	if stump == 0 {
		return text
	}
	return kept[:len(kept)-stump] + redacted + ellipsis
}
