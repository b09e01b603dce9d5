package console

import (
	"slices"
	"strings"
)

// A line is one of a diff. Its kind is "added", "removed", "gap" or "".
type line struct {
	Kind, Sign string
	Spans      []span
}

// diffOf reads a unified diff. Where one line replaces another, the part that differs is marked.
func diffOf(unified string) (lines []line) {
	texts := strings.Split(strings.TrimSuffix(unified, "\n"), "\n")
	texts = texts[min(len(texts), 3):] // the two names, and where it begins
	sign := func(i int) string {
		if i < 0 || i >= len(texts) || texts[i] == "" {
			return ""
		}
		return texts[i][:1]
	}
	replaces := func(i int) bool { return sign(i-1) != "-" && sign(i) == "-" && sign(i+1) == "+" && sign(i+2) != "+" }
	for i := range texts {
		l := line{Kind: map[string]string{"+": "added", "-": "removed", "@": "gap"}[sign(i)], Sign: sign(i)}
		switch text := texts[i][len(l.Sign):]; {
		case l.Kind == "gap":
			l.Sign = "⋯"
		case replaces(i):
			l.Spans = against(text, texts[i+1][1:])
		case replaces(i - 1):
			l.Spans = against(text, texts[i-1][1:])
		default:
			l.Spans = revealed(text)
		}
		lines = append(lines, l)
	}
	return lines
}

// against marks the words of a text from the first that another lacks to the last.
func against(text, other string) []span {
	a, b := strings.SplitAfter(text, " "), strings.SplitAfter(other, " ")
	start, end := 0, len(a)
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for otherEnd := len(b); end > start && otherEnd > start && a[end-1] == b[otherEnd-1]; otherEnd-- {
		end--
	}
	return slices.Concat(revealed(strings.Join(a[:start], "")), marked(strings.Join(a[start:end], ""), "changed"), revealed(strings.Join(a[end:], "")))
}
