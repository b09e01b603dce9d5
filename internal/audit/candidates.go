package audit

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// candidates yields, in the scan's order, the IDs of all records that may match.
func (v *view) candidates(ctx context.Context, s scan) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		inJournal := func() bool {
			for _, e := range inOrder(v.records, s.backward) {
				if s.first <= e.id && e.id <= s.last && !yield(e.id, nil) {
					return false
				}
			}
			return true
		}
		if s.backward && !inJournal() {
			return
		}
		more, err := v.posted(ctx, s, func(id int64) bool { return yield(id, nil) })
		if err != nil {
			yield(0, err)
		} else if more && !s.backward {
			inJournal()
		}
	}
}

// posted yields the candidates that are in blocks, and reports whether yield wants more.
func (v *view) posted(ctx context.Context, s scan, yield func(int64) bool) (bool, error) {
	first, last, err := v.bounds(ctx, s)
	if err != nil {
		return false, err
	}
	want := s.terms()
	names, possible := want.names(), first <= last
	if possible && len(names) > 1 {
		if possible, err = seenTogether(ctx, v.log.tables, v.workspace, names); err != nil {
			return false, err
		}
	}
	// Most pages are filled from the first chunks, so it reads few at first.
	for width := int64(2); first <= last; width = min(8*width, 64) {
		low, high := first, min(last, (first/chunkSize+width)*chunkSize-1)
		if s.backward {
			low, high = max(first, (last/chunkSize-width+1)*chunkSize), last
			last = low - 1
		} else {
			first = high + 1
		}
		found := chunks{}
		if possible {
			if found, err = intersect(ctx, v.log.tables, v.workspace, names, low/chunkSize, high/chunkSize); err != nil {
				return false, err
			}
		}
		for id := range v.late { // which are still posted as running
			if s.Outcome != "" && low <= id && id <= high {
				found.add(id)
			}
		}
		for _, chunk := range inOrder(slices.Sorted(maps.Keys(found)), s.backward) {
			base, bitmap := chunk*chunkSize, found[chunk]
			bitmap.RemoveRange(0, uint64(max(low-base, 0)))
			bitmap.RemoveRange(uint64(min(high-base+1, chunkSize)), chunkSize)
			walk := roaring.Values
			if s.backward {
				walk = roaring.Backward
			}
			for n := range walk(bitmap) {
				if !yield(base + int64(n)) {
					return false, nil
				}
			}
		}
	}
	return true, nil
}

// bounds narrows a scan to the blocks that its times allow.
func (v *view) bounds(ctx context.Context, s scan) (first, last int64, err error) {
	first, last = s.first, min(s.last, v.folded)
	if first > last {
		return first, last, nil
	}
	id, err := v.log.tables.FirstSince(ctx, v.workspace, nanoseconds(s.Since))
	first = max(first, id)
	if err != nil || s.Until.IsZero() {
		return first, last, err
	}
	id, err = v.log.tables.LastBefore(ctx, v.workspace, nanoseconds(s.Until))
	return first, min(last, id), err
}

func inOrder[T any](list []T, backward bool) iter.Seq2[int, T] {
	if backward {
		return slices.Backward(list)
	}
	return slices.All(list)
}
