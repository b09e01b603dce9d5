package console

import (
	"cmp"
	"errors"

	"github.com/mcpgateway/mcp-gateway/internal/approval"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/review"
)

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
	p := reviewPage{Calls: calls, Reviews: reviews, Pager: q.pager(moreCalls || moreReviews)}
	for _, call := range calls {
		p.Version += call.ID
	}
	for _, r := range reviews {
		p.Version += r.Digest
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
