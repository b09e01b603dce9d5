package catalog

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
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
	var wanted []uint16
	for _, word := range words {
		for size, gram := range grams(word) {
			if size == 3 || len(word) <= 3 { // a longer word's short grams add little
				wanted = append(wanted, gram)
			}
		}
	}
	return func(yield func(Found) bool) {
		var matches []*Item
		for _, l := range s.Listings {
			items := l.Items(wire.Tools)
			if len(words) > 0 {
				matches = l.appendMatches(matches[:0], words, wanted)
				items = matches
			}
			for _, item := range items {
				if !yield(Found{Listing: l, Item: item}) {
					return
				}
			}
		}
	}
}

const (
	gramBits  = 10
	sieveSize = 32
)

// A sieve spares a search from reading the texts that cannot match. It is for
// 32 of a listing's tools, and has a bit for each under the grams of its text.
type sieve struct {
	holders [1 << gramBits]uint32
	texts   [sieveSize]string
}

// grams yields the size and a hash of each run of one, two and three bytes.
func grams(text string) iter.Seq2[int, uint16] {
	return func(yield func(int, uint16) bool) {
		for i := range len(text) {
			var hash uint32
			for n, b := range []byte(text[i:min(i+3, len(text))]) {
				hash = (hash + uint32(b)) * 0x9E3779B1
				if !yield(n+1, uint16(hash>>(32-gramBits))) {
					return
				}
			}
		}
	}
}

func (l *Listing) appendMatches(items []*Item, words []string, wanted []uint16) []*Item {
	sieves := l.sieves()
	for i := range sieves {
		s, candidates := &sieves[i], uint32(math.MaxUint32)
		for _, gram := range wanted {
			candidates &= s.holders[gram]
			if candidates == 0 {
				break
			}
		}
		for ; candidates != 0; candidates &= candidates - 1 {
			at := bits.TrailingZeros32(candidates)
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(s.texts[at], word) }) {
				items = append(items, l.Items(wire.Tools)[i*sieveSize+at])
			}
		}
	}
	return items
}

// sieves are made by the first search.
func (l *Listing) sieves() []sieve {
	if made := l.index.Load(); made != nil {
		return *made
	}
	all := make([]sieve, (l.Count(wire.Tools)+sieveSize-1)/sieveSize)
	for i, item := range l.Items(wire.Tools) {
		s, at := &all[i/sieveSize], i%sieveSize
		s.texts[at] = strings.ToLower(fmt.Sprintf("%s %s/%s %.*s", item.Exposed, l.Server, item.Name, searched, item.Description()))
		for _, gram := range grams(s.texts[at]) {
			s.holders[gram] |= 1 << at
		}
	}
	l.index.Store(&all)
	return all
}

// Description returns what the item's definition says it is for.
func (item *Item) Description() string { return wire.Members(item.definition).Text("description") }
