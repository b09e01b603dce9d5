package audit

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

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
		p[field][strings.Clone(value)] = c // value is part of a whole row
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
			c.added.remove(id)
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
				c.added.at(chunk) // so that it is touched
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
			if err != nil {
				return err
			}
			for _, term := range terms {
				c := changes[term]
				if err := changePosting(ctx, tx, workspace, store.Posting{Term: term, Chunk: chunk}, stored[term], c.removed.at(chunk), c.added[chunk]); err != nil {
					return err
				}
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
