package audit

import (
	"context"
	"iter"
	"math"
)

// Search returns up to limit records, newest first, with IDs below before; 0
// starts at the newest. Next is the before of the following page, or 0 if there
// is none. A limit below 1 counts as 1.
func (l *Log) Search(ctx context.Context, workspace string, f Filter, before int64, limit int) (page []Record, next int64, err error) {
	s := scan{Filter: f, last: math.MaxInt64, backward: true}
	if before != 0 {
		s.last = max(before, 1) - 1
	}
	for r, err := range l.scan(ctx, workspace, s) {
		if err != nil {
			return nil, 0, err
		}
		if len(page) >= max(limit, 1) {
			return page, page[len(page)-1].ID, nil
		}
		page = append(page, *r)
	}
	return page, 0, nil
}

// Each yields, oldest first, the records that were there when it began. It holds
// nothing of the store between records. An error comes last.
func (l *Log) Each(ctx context.Context, workspace string, f Filter) iter.Seq2[*Record, error] {
	return l.scan(ctx, workspace, scan{Filter: f, last: math.MaxInt64})
}

func (l *Log) scan(ctx context.Context, workspace string, s scan) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		l.queue.flush()
		v, err := l.view(ctx, workspace)
		if err != nil {
			yield(nil, err)
			return
		}
		v.scan(ctx, s)(yield)
	}
}
