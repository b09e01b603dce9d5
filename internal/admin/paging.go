package admin

import "iter"

// A Window is the part of a list that is asked for.
type Window struct {
	Query  string // words to look for
	Offset int
	Limit  int
}

// Cut returns a window of items, and whether more follow.
func Cut[Item any](items iter.Seq[Item], w Window) (part []Item, more bool) {
	skip := w.Offset
	for item := range items {
		switch {
		case skip > 0:
			skip--
		case len(part) == w.Limit:
			return part, true
		default:
			part = append(part, item)
		}
	}
	return part, false
}
