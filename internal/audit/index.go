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

// postingChanges collects changes to one workspace's postings, by field and value.
type postingChanges [len(terms{})]map[string]*termChange

type termChange struct {
	bit            uint32
	seenWith       [summarySize / 64]uint64
	removed, added chunks
}

func (p *postingChanges) of(field int, value string) *termChange {
	c := p[field][value]
	if c == nil {
		if p[field] == nil {
			p[field] = map[string]*termChange{}
		}
		c = &termChange{bit: summaryBit(termPrefixes[field] + value), removed: chunks{}, added: chunks{}}
		p[field][value] = c
	}
	return c
}

// add notes that a record has its terms.
func (p *postingChanges) add(id int64, record *terms) {
	changes := make([]*termChange, 0, len(record))
	for field, value := range record {
		if value != "" {
			changes = append(changes, p.of(field, value))
		}
	}
	for _, c := range changes {
		c.added.add(id)
		for _, other := range changes {
			c.seenWith[other.bit/64] |= 1 << (other.bit % 64)
		}
	}
}

// remove notes that a record has its terms no more, unless they are added again.
func (p *postingChanges) remove(id int64, record *terms) {
	for field, value := range record {
		if value != "" {
			c := p.of(field, value)
			c.removed.add(id)
		}
	}
}

// save reads the postings of many terms at a time, since a read may be a round trip.
func (p *postingChanges) save(ctx context.Context, tx store.AuditTx, workspace string) error {
	changes, touched := map[string]*termChange{}, map[int64][]string{}
	for field, values := range p {
		for value, c := range values {
			term := termPrefixes[field] + value
			changes[term] = c
			if len(c.added) > 0 {
				c.added[store.Summary] = roaring.FromDense(c.seenWith[:], false)
			}
			for chunk := range c.removed {
				c.added.at(chunk)
			}
			for chunk := range c.added {
				touched[chunk] = append(touched[chunk], term)
			}
		}
	}
	// Summaries come last, since each is deleted with its term's last chunk.
	for _, chunk := range slices.Backward(slices.Sorted(maps.Keys(touched))) {
		slices.Sort(touched[chunk])
		for terms := range slices.Chunk(touched[chunk], 64) {
			stored := map[string][]byte{}
			err := tx.EachPosting(ctx, workspace, terms, chunk, chunk, func(p store.Posting) error {
				stored[p.Term] = slices.Clone(p.Bitmap)
				return nil
			})
			for _, term := range terms {
				if c := changes[term]; err == nil {
					err = changePosting(ctx, tx, workspace, store.Posting{Term: term, Chunk: chunk}, stored[term], c.removed.at(chunk), c.added[chunk])
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func changePosting(ctx context.Context, tx store.AuditTx, workspace string, p store.Posting, stored []byte, removed, added *roaring.Bitmap) (err error) {
	if stored != nil {
		old, err := decodeBitmap(stored)
		if err != nil {
			return err
		}
		added.Or(roaring.AndNot(old, removed))
		if added.Equals(old) {
			return nil
		}
	}
	if !added.IsEmpty() {
		added.RunOptimize()
		if p.Bitmap, err = added.ToBytes(); err != nil {
			return err
		}
	}
	return tx.SetPosting(ctx, workspace, p)
}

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
