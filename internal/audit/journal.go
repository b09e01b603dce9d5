package audit

import (
	"cmp"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A journal is what has been committed but not yet folded into blocks.
type journal struct {
	folded, lastID int64 // it has the IDs above folded, up to lastID
	workspaces     map[string]*tail
}

// A tail is one workspace's part of the journal.
type tail struct {
	records []entry          // in order of ID, each with its newest ending
	late    map[int64]string // endings of records that are in blocks
}

func replay(rows []store.JournalRow) (journal, error) {
	if len(rows) == 0 {
		return journal{}, errDamaged
	}
	j := journal{rows[0].LastID, rows[0].LastID, map[string]*tail{}}
	var entries []entry
	for _, row := range rows[1:] {
		var err error
		if entries, err = decodeEntries(entries[:0], row.Body); err != nil {
			return journal{}, err
		}
		for _, e := range entries {
			t := j.tail(e.workspace)
			if e.id == 0 {
				j.lastID++
				e.id = j.lastID
				if len(t.records) == cap(t.records) { // append would copy a long list five times over
					t.records = slices.Grow(t.records, len(t.records))
				}
				t.records = append(t.records, e)
			} else if i, ok := find(t.records, e.id); ok {
				t.records[i].ending = e.ending
			} else {
				t.late[e.id] = e.ending
			}
		}
		if j.lastID > row.LastID {
			return journal{}, errDamaged
		}
		j.lastID = row.LastID
	}
	return j, nil
}

func (j journal) tail(workspace string) *tail {
	t := j.workspaces[workspace]
	if t == nil {
		t = &tail{late: map[int64]string{}}
		j.workspaces[workspace] = t
	}
	return t
}

// find returns the place of an ID among entries that are in order.
func find(entries []entry, id int64) (int, bool) {
	return slices.BinarySearchFunc(entries, id, func(e entry, id int64) int { return cmp.Compare(e.id, id) })
}
