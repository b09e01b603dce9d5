package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func described(server string, descriptions ...string) *catalog.Listing {
	var offer catalog.Offer
	for i, text := range descriptions {
		offer.Lists[wire.Tools] = append(offer.Lists[wire.Tools], fmt.Appendf(nil, `{"name":"t%d","description":%q,"inputSchema":{"type":"object"}}`, i, text))
	}
	return catalog.Build(server, offer)
}

func TestASearchFindsWhatReadingEveryToolWould(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("abcdeABÉé語_/1 \n")
	text := func(length int) string {
		runes := make([]rune, length)
		for i := range runes {
			runes[i] = letters[random.IntN(len(letters))]
		}
		return string(runes)
	}
	var c catalog.Catalog
	var names, texts []string
	for s, size := range []int{0, 1, 31, 32, 33, 100} {
		server, descriptions := fmt.Sprint("s", s), make([]string, size)
		for i := range descriptions {
			descriptions[i] = text(random.IntN(120))
			names = append(names, fmt.Sprintf("ext_%s_t%d", server, i))
			texts = append(texts, strings.ToLower(fmt.Sprintf("ext_%s_t%d %[1]s/t%d %s", server, i, descriptions[i])))
		}
		c.Put(server, described(server, descriptions...))
	}
	queries := []string{"", "  ", "S5/T99", "ext_s4_t32", "absent"}
	for range 500 {
		queries = append(queries, text(1+random.IntN(7)))
	}
	for _, query := range queries {
		var got, want []string
		for found := range c.Snapshot().Search(query) {
			got = append(got, found.Exposed)
		}
		for i, text := range texts {
			if !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) }) {
				want = append(want, names[i])
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q finds %v, want %v", query, got, want)
		}
	}
}

func TestACountLastsUntilAListChanges(t *testing.T) {
	var c catalog.Catalog
	calls := 0
	count := func(key string) int { return c.Snapshot().Count(key, func() int { calls++; return calls }) }
	for i, step := range []struct {
		listing *catalog.Listing
		want    int
	}{{described("a", "one"), 1}, {described("a", "one"), 1}, {described("a", "two"), 2}, {nil, 3}} {
		if c.Put("a", step.listing); count("key") != step.want {
			t.Fatalf("step %d: counted %d times, want %d", i, calls, step.want)
		}
	}
	for i := range 5000 {
		count(fmt.Sprint(i))
	}
	if count("key") == 3 {
		t.Error("5,000 counts are all kept")
	}
}
