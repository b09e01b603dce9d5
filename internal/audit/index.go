package audit

import (
	"context"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const (
	chunkSize   = 1 << 16 // IDs in a chunk
	summarySize = 1 << 13 // bits in a summary
)

// The terms of a record or a filter are its values for the indexed fields.
type terms [10]string

var termPrefixes = terms{"", "action=", "caller=", "key=", "server=", "tool=", "decision=", "outcome=", "rule=", "approver="}

const everyRecord = "*"

// outcomeValue is an outcome as it is indexed. A running call turns unknown without a write.
func outcomeValue(o Outcome) string {
	if o == Unknown {
		o = Running
	}
	return string(o)
}

// within reports whether a record has all of these terms.
func (t *terms) within(record *terms) bool {
	for field, value := range t {
		if value != "" && value != record[field] {
			return false
		}
	}
	return true
}

// names returns the terms as they are stored.
func (t *terms) names() (names []string) {
	for field, value := range t {
		if value != "" {
			names = append(names, termPrefixes[field]+value)
		}
	}
	return names
}

func summaryBit(term string) uint32 { return crc32.ChecksumIEEE([]byte(term)) % summarySize }

// chunks is a set of IDs.
type chunks map[int64]*roaring.Bitmap

func (c chunks) at(chunk int64) *roaring.Bitmap {
	bitmap := c[chunk]
	if bitmap == nil {
		bitmap = roaring.New()
		c[chunk] = bitmap
	}
	return bitmap
}

func (c chunks) add(id int64) { c.at(id / chunkSize).Add(uint32(id % chunkSize)) }

// remove leaves no empty chunk behind.
func (c chunks) remove(id int64) {
	bitmap := c[id/chunkSize]
	if bitmap == nil {
		return
	}
	bitmap.Remove(uint32(id % chunkSize))
	if bitmap.IsEmpty() {
		delete(c, id/chunkSize)
	}
}

// intersect returns what the postings of all the terms share, in a range of chunks.
func intersect(ctx context.Context, tables *store.Audit, workspace string, names []string, first, last int64) (chunks, error) {
	shared, found := chunks{}, map[int64]int{}
	err := tables.EachPosting(ctx, workspace, names, first, last, func(p store.Posting) error {
		chunk := p.Chunk
		bitmap, err := decodeBitmap(p.Bitmap)
		if err != nil {
			return err
		}
		found[chunk]++
		if found[chunk] == 1 {
			shared[chunk] = bitmap.Clone()
			shared[chunk].CloneCopyOnWriteContainers()
		} else {
			shared[chunk].And(bitmap)
		}
		return nil
	})
	maps.DeleteFunc(shared, func(chunk int64, _ *roaring.Bitmap) bool { return found[chunk] < len(names) })
	return shared, err
}

// seenTogether is false if the summaries show that no record in a block has all the terms.
func seenTogether(ctx context.Context, tables *store.Audit, workspace string, names []string) (bool, error) {
	shared, err := intersect(ctx, tables, workspace, names, store.Summary, store.Summary)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(names, func(term string) bool { return !shared.at(store.Summary).Contains(summaryBit(term)) }), nil
}

func decodeBitmap(stored []byte) (*roaring.Bitmap, error) {
	bitmap := roaring.New()
	if _, err := bitmap.FromBuffer(stored); err != nil {
		return nil, errDamaged
	}
	return bitmap, nil
}
