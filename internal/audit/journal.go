package audit

import (
	"cmp"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// A journal is what has been committed but not yet folded into blocks.
type journal struct {
	folded, lastID int64 // it has the IDs above folded, up to lastID
	size           int   // of its rows, in bytes
	workspaces     map[string]*tail
}

// A tail is one workspace's part of the journal.
type tail struct {
	records []entry          // in order of ID, each with its newest ending
	late    map[int64]string // endings of records that are in blocks
}

// newJournal returns an empty one, which follows the IDs up to folded.
func newJournal(folded int64) *journal {
	return &journal{folded: folded, lastID: folded, workspaces: map[string]*tail{}}
}

// replay returns the journal that has all the stored rows, of which the first is the mark.
func replay(rows []store.JournalRow) (*journal, error) {
	if len(rows) == 0 {
		return nil, errDamaged
	}
	j := newJournal(rows[0].LastID)
	return j, j.read(rows[1:])
}

// read takes in the next rows.
func (j *journal) read(rows []store.JournalRow) (err error) {
	var entries []entry
	for _, row := range rows {
		if entries, err = decodeEntries(entries[:0], row.Body); err != nil {
			return err
		}
		for _, e := range entries {
			t := j.tail(e.workspace)
			if e.id == 0 {
				j.lastID++
				e.id = j.lastID
				t.add(e)
			} else {
				t.end(e.id, e.ending)
			}
		}
		if j.lastID > row.LastID {
			return errDamaged
		}
		j.lastID = row.LastID
		j.size += len(row.Body)
	}
	return nil
}

// empty forgets the records and endings, once they are in blocks.
func (j *journal) empty() {
	j.folded, j.size = j.lastID, 0
	for _, t := range j.workspaces {
		clear(t.records) // which would keep their rows in memory
		clear(t.late)
		t.records = t.records[:0]
	}
}

func (j *journal) tail(workspace string) *tail {
	t := j.workspaces[workspace]
	if t == nil {
		t = &tail{late: map[int64]string{}}
		j.workspaces[workspace] = t
	}
	return t
}

func (t *tail) add(record entry) {
	if len(t.records) == cap(t.records) { // append would copy a long list five times over
		t.records = slices.Grow(t.records, len(t.records))
	}
	t.records = append(t.records, record)
}

func (t *tail) end(id int64, ending string) {
	if i, ok := find(t.records, id); ok {
		t.records[i].ending = ending
	} else {
		t.late[id] = ending
	}
}

// find returns the place of an ID among entries that are in order.
func find(entries []entry, id int64) (int, bool) {
	return slices.BinarySearchFunc(entries, id, func(e entry, id int64) int { return cmp.Compare(e.id, id) })
}
