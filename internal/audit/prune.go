package audit

import (
	"context"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// One transaction deletes at most so many records, or bytes of arguments.
const pruneRecords, pruneBytes = 4096, 4 << 20

// Prune deletes a workspace's records from before a time. It leaves the store to
// other writers at least half of the time.
func (l *Log) Prune(ctx context.Context, workspace string, before time.Time) (deleted int, err error) {
	if before.IsZero() { // which a filter takes for no limit
		return 0, nil
	}
	if err := fold(ctx, l.tables); err != nil {
		return 0, err
	}
	batch, size := map[int64]string{}, 0
	for r, err := range l.Each(ctx, workspace, Filter{Until: before}) {
		if err != nil {
			return deleted, err
		}
		batch[r.ID] = ""
		size += len(r.Arguments)
		if len(batch) < pruneRecords && size < pruneBytes {
			continue
		}
		began := time.Now()
		n, err := l.delete(ctx, workspace, batch)
		deleted += n
		if err != nil {
			return deleted, err
		}
		batch, size = map[int64]string{}, 0
		time.Sleep(min(time.Since(began), tickEvery))
	}
	n, err := l.delete(ctx, workspace, batch)
	return deleted + n, err
}

func (l *Log) delete(ctx context.Context, workspace string, batch map[int64]string) (deleted int, err error) {
	err = write(ctx, l.tables, func(ctx context.Context, tx store.AuditTx) (err error) {
		r := revise(tx, workspace)
		if deleted, err = r.amend(ctx, batch); err != nil {
			return err
		}
		return r.savePostings(ctx)
	})
	if err != nil {
		return 0, err
	}
	return deleted, nil
}
