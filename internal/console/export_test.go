package console

import (
	"maps"
	"slices"
)

// Pages returns each page's pattern, with its actions.
func Pages() map[string][]string {
	all := map[string][]string{}
	for _, p := range pages() {
		all[p.path] = slices.Sorted(maps.Keys(p.actions))
	}
	return all
}
