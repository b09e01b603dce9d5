package audit

import (
	"context"
	"maps"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// blockSize lets a block fill one page of the store. A larger record is a block by itself.
const blockSize = 3900

// A revision changes one workspace's blocks, and then its postings to match.
type revision struct {
	tx        store.AuditTx
	workspace string
	postings  postingChanges
}

func revise(tx store.AuditTx, workspace string) *revision {
	return &revision{tx: tx, workspace: workspace}
}

// add stores new records. It fills up the last block first, so that a quiet
// workspace's records lie as close together as a busy one's.
func (r *revision) add(ctx context.Context, records []entry) error {
	if len(records) == 0 {
		return nil
	}
	last, err := r.tx.LastBlock(ctx, r.workspace)
	if err != nil {
		return err
	}
	var posted []entry
	if last.Body != "" && len(last.Body) < blockSize {
		if posted, err = decodeEntries(nil, last.Body); err != nil {
			return err
		}
		if err := r.tx.SetBlock(ctx, r.workspace, last.LastID, nil); err != nil {
			return err
		}
	}
	var blocks []store.NewBlock
	for _, list := range [][]entry{posted, records} {
		for _, e := range list {
			at, values := e.indexed()
			if len(blocks) == 0 || len(blocks[len(blocks)-1].Body)+len(e.head)+len(e.ending) > blockSize {
				blocks = append(blocks, store.NewBlock{FirstID: e.id, Earliest: at, Latest: at, Body: make([]byte, 0, 4<<10)})
			}
			b := &blocks[len(blocks)-1]
			b.Body = appendEntry(b.Body, e.id, "", e.head, e.ending)
			b.LastID, b.Earliest, b.Latest = e.id, min(b.Earliest, at), max(b.Latest, at)
			if e.id >= records[0].id {
				r.postings.add(e.id, &values)
			}
		}
	}
	return r.tx.AddBlocks(ctx, r.workspace, blocks)
}

// amend gives stored records new endings, by ID, and returns how many it found.
// An empty ending deletes the record.
func (r *revision) amend(ctx context.Context, endings map[int64]string) (found int, err error) {
	var block store.Block
	for _, id := range slices.Sorted(maps.Keys(endings)) {
		if id <= block.LastID {
			continue
		}
		if block, err = r.tx.Block(ctx, r.workspace, id); err != nil || block.Body == "" {
			return found, err
		}
		entries, err := decodeEntries(nil, block.Body)
		if err != nil {
			return 0, err
		}
		var body []byte
		for _, e := range entries {
			if ending, ok := endings[e.id]; ok {
				found++
				_, values := e.indexed()
				r.postings.remove(e.id, &values)
				if ending == "" {
					continue
				}
				e.ending = ending
				_, values = e.indexed()
				r.postings.add(e.id, &values)
			}
			body = appendEntry(body, e.id, "", e.head, e.ending)
		}
		if err := r.tx.SetBlock(ctx, r.workspace, block.LastID, body); err != nil {
			return 0, err
		}
	}
	return found, nil
}

// savePostings ends the revision.
func (r *revision) savePostings(ctx context.Context) error {
	return r.postings.save(ctx, r.tx, r.workspace)
}
