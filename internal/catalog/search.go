package catalog

import (
	"fmt"
	"iter"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// searched is how much of a description a search looks at, in characters.
const searched = 120

// A Found item is one with its listing.
type Found struct {
	*Listing
	*Item
}

// Search yields the tools in whose names, or in the start of whose descriptions,
// every word is found, whatever its case.
func (s *Snapshot) Search(query string) iter.Seq[Found] {
	words := strings.Fields(strings.ToLower(query))
	return func(yield func(Found) bool) {
		for _, l := range s.Listings {
			text := ""
			if len(words) > 0 {
				if text = l.searchText(); !hasAll(text, words) {
					continue
				}
			}
			for _, item := range l.Items(wire.Tools) {
				line, rest, _ := strings.Cut(text, "\n")
				if text = rest; hasAll(line, words) && !yield(Found{l, item}) {
					return
				}
			}
		}
	}
}

func hasAll(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// searchText has a line for each tool.
func (l *Listing) searchText() string {
	if text := l.text.Load(); text != nil {
		return *text
	}
	var b strings.Builder
	for _, item := range l.Items(wire.Tools) {
		line := fmt.Sprintf("%s %s/%s %.*s", item.Exposed, l.Server, item.Name, searched, item.Description())
		b.WriteString(strings.ToLower(strings.ReplaceAll(line, "\n", " ")) + "\n")
	}
	l.text.Store(new(b.String()))
	return b.String()
}

// Description returns the item's.
func (item *Item) Description() string { return wire.Members(item.definition).Text("description") }

// Count returns what count gives, which is called once for each key.
func (s *Snapshot) Count(key string, count func() int) int {
	known, ok := s.joined.Load(key)
	if !ok {
		known, _ = s.joined.LoadOrStore(key, count())
	}
	return known.(int)
}
