package catalog

import (
	"hash/maphash"
	"slices"
	"strings"
)

// An itemSet is a listing's items of one kind.
type itemSet struct {
	items           []*Item // those that are listed
	digest          uint64  // of those
	byName, exposed index   // all of them
}

var digestSeed = maphash.MakeSeed()

func (k *itemSet) list(item *Item) {
	k.items = append(k.items, item)
	// A sum, since some servers list in another order each time.
	k.digest += maphash.Bytes(digestSeed, item.definition)
}

// An index has items in order of one of their names. A map would take seven times the memory.
type index struct {
	items []*Item
	name  func(*Item) string
}

func ownName(item *Item) string     { return item.Name }
func exposedName(item *Item) string { return item.Exposed }

func newIndex(items []*Item, name func(*Item) string) index {
	items = slices.Clone(items)
	slices.SortFunc(items, func(a, b *Item) int { return strings.Compare(name(a), name(b)) })
	return index{items: items, name: name}
}

// find returns nil if no item has the name.
func (x index) find(name string) *Item {
	i, found := slices.BinarySearchFunc(x.items, name, func(item *Item, name string) int { return strings.Compare(x.name(item), name) })
	if !found {
		return nil
	}
	return x.items[i]
}
