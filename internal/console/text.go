package console

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A span is a run of text, and the class that it is drawn with, or "".
type span struct{ Text, Class string }

// maxShown is the most that a page shows of one text, unless a person is to approve that.
const maxShown = 100_000

func clipped(text string) string {
	if start := fmt.Sprintf("%.*s", maxShown, text); len(start) < len(text) {
		return start + "\n… and " + plural(len(text)-len(start), "more byte") + ", not shown."
	}
	return text
}

// visible returns someone else's text with anything that it hides spelt out.
func visible(text string) string {
	text = clipped(text)
	if hidden.In(text) {
		return hidden.Reveal(text)
	}
	return text
}

// prose sets the parts of a sentence that are between backticks as code.
func prose(text string) (spans []span) {
	parts := strings.Split(visible(text), "`")
	if len(parts)%2 == 0 {
		return []span{{Text: visible(text)}}
	}
	for i, part := range parts {
		spans = append(spans, span{part, []string{"", "code"}[i%2]})
	}
	return spans
}

var escapes = regexp.MustCompile(`\\\\|(\\u[0-9a-f]{4})+`)

// revealed marks the escapes that hidden.Reveal has put in a text.
func revealed(text string) []span { return marked(text, "") }

func marked(text, class string) (spans []span) {
	from := 0
	for _, at := range escapes.FindAllStringSubmatchIndex(text, maxMarks) {
		if at[2] >= 0 { // and not an escaped backslash
			spans = append(spans, span{text[from:at[0]], class}, span{text[at[0]:at[1]], "unseen"})
			from = at[1]
		}
	}
	return append(spans, span{text[from:], class})
}

// maxMarks bounds the markup of one text. Later escapes show, but unmarked.
const maxMarks = 1000

func wholeJSON(value []byte) string  { return hidden.JSON(value) }
func prettyJSON(value []byte) string { return clipped(wholeJSON(value)) }

func encoded(r audit.Record) ([]byte, error) { return json.Marshal(r, wire.AsSent) }

// words turns a name such as needs_login into text.
func words(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

// tone returns the class that colours a state, an outcome or a decision.
func tone(name any) string {
	switch fmt.Sprint(name) {
	case "healthy", "ok", "allow":
		return "good"
	case "failing", "misconfigured", "failed", "error", "tool_error", "deny":
		return "bad"
	case "refused", "unknown", "confirm", "approve":
		return "warn"
	}
	return "plain"
}

// count writes a number with commas.
func count(n int) string { return humanize.Comma(int64(n)) }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

func millis(ms float64) string {
	switch {
	case ms < 10:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f s", ms/1000)
}

// ago says how far a time is from now, in either direction.
func ago(t time.Time) string {
	if time.Since(t).Abs() < time.Minute {
		if t.After(time.Now()) {
			return "within a minute"
		}
		return "just now"
	}
	return humanize.Time(t)
}
