package console

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
)

const pageSize = 20

// A listing is one page of a list.
type listing[Item any] struct {
	Items []Item
	Pager pager
}

// A pager has the links to the pages around one, or "".
type pager struct{ Previous, Next string }

// window returns the part of a list that the query asks for.
func (q *request) window() admin.Window {
	page, _ := strconv.ParseUint(q.query.Get("page"), 10, 20) // anything else is the first
	return admin.Window{Query: fmt.Sprintf("%.200s", strings.TrimSpace(q.query.Get("q"))), Offset: max(int(page)-1, 0) * pageSize, Limit: pageSize}
}

func (q *request) pager(more bool) (p pager) {
	page := q.window().Offset/pageSize + 1
	if page > 1 {
		p.Previous = q.With("page", strconv.Itoa(page-1))
	}
	if more {
		p.Next = q.With("page", strconv.Itoa(page+1))
	}
	return p
}

// With returns the page's link with one parameter changed, or with "" left out.
func (q *request) With(name, value string) string {
	query := maps.Clone(q.query)
	query.Set(name, value)
	maps.DeleteFunc(query, func(name string, values []string) bool { return name == "done" || values[0] == "" })
	return q.Self() + "?" + query.Encode()
}

// paged returns the asked-for page of the items whose text holds the query.
func paged[Item any](q *request, all []Item, text func(Item) string) listing[Item] {
	w := q.window()
	items, more := admin.Cut(func(yield func(Item) bool) {
		for _, item := range all {
			if (w.Query == "" || strings.Contains(strings.ToLower(text(item)), strings.ToLower(w.Query))) && !yield(item) {
				return
			}
		}
	}, w)
	return listing[Item]{items, q.pager(more)}
}
