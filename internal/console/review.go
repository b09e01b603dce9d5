package console

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/review"
)

// maxReviewed is the bytes of arguments and diffs after which a page takes no more.
const maxReviewed = 1 << 20

type reviewPage struct {
	Calls   []*approval.Request
	Reviews []*review.Review
	Pager   pager
	// Version changes when either list does. What a person is judging is never
	// replaced under their eyes; the page only says that there is news.
	Version string
}

func showReview(q *request) error {
	calls, moreCalls, err := q.scope.PendingApprovals(q.ctx, q.window())
	if err != nil {
		return err
	}
	reviews, moreReviews, err := q.scope.SomeReviews(q.ctx, q.window())
	if err != nil {
		return err
	}
	skip, _ := strconv.Atoi(q.query.Get("skip"))
	q.query.Del("skip")
	p := reviewPage{Pager: q.pager(moreCalls || moreReviews)}
	if skip >= len(calls)+len(reviews) {
		skip = 0
	} else if skip > 0 {
		p.Pager.Previous = q.With("skip", "")
	}
	// Each is shown whole, so large ones make a page end early.
	seen, room := 0, maxReviewed
	fits := func(size int) bool {
		seen++
		if seen <= skip || room <= 0 {
			return false
		}
		room -= size
		if room <= 0 && seen < len(calls)+len(reviews) {
			p.Pager.Next = q.With("skip", strconv.Itoa(seen))
		}
		return true
	}
	for _, call := range calls {
		p.Version += call.ID
		if fits(len(call.Arguments)) {
			p.Calls = append(p.Calls, call)
		}
	}
	for _, r := range reviews {
		size := 0
		for _, c := range r.Changes {
			size += len(c.Diff)
		}
		p.Version += r.Digest
		if fits(size) {
			p.Reviews = append(p.Reviews, r)
		}
	}
	return show(q, "review", "Review", p)
}

func decide(state approval.State) handler {
	return func(q *request) error {
		id := q.Form.Get("id")
		_, err := q.scope.Decide(q.ctx, id, state, q.Form.Get(id+".reason"))
		if fault, ok := errors.AsType[*invalid.Error](err); ok {
			err = invalid.Within(id, fault)
		}
		return q.done(string(state), err)
	}
}

func approveChanges(q *request) error {
	// With no digest, whatever waits by now would be approved unseen.
	_, err := q.scope.ApproveChanges(q.ctx, q.Form.Get("server"), cmp.Or(q.Form.Get("digest"), "none"))
	return q.done("approved", err)
}
