package endpoint

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	// maxSubscriptions bounds those of one session or listen request.
	maxSubscriptions = 1000
	// grantWait is how long a slow server may hold up an acknowledgement.
	grantWait = 5 * time.Second
)

// listen serves subscriptions/listen until the client or the gateway goes.
func (e *Endpoint) listen(parent context.Context, x *exchange) (wire.Object, error) {
	filter := x.Params.Object("notifications")
	uris, tasks := distinct(filter.Get("resourceSubscriptions")), distinct(filter.Get("taskIds"))
	switch {
	case filter == nil:
		return nil, wire.Errorf(wire.CodeInvalidParams, `"notifications" must be an object`)
	case len(uris)+len(tasks) > maxSubscriptions:
		return nil, wire.Errorf(wire.CodeInvalidParams, "one request can have at most %d subscriptions", maxSubscriptions)
	}
	if len(tasks) > 0 {
		if err := x.Client.NeedsTasks(); err != nil {
			return nil, err
		}
	}
	ctx, end := until(parent, e.open)
	defer end()

	tag := wire.Object{}.With(wire.MetaSubscriptionID, x.id)
	var box outbox
	notify := func(method string, params wire.Object) {
		box.put(&wire.Message{Method: method, Params: params.WithMeta(params.Object("_meta").With(wire.MetaSubscriptionID, x.id))})
	}
	var granted wire.Object
	for _, kind := range wire.Kinds {
		if wire.IsTrue(filter.Get(kind.Filter)) {
			granted = granted.With(kind.Filter, wire.True)
		}
	}
	e.gateway.WatchLists(ctx, x.Client, func(kind wire.Kind) {
		if wire.IsTrue(filter.Get(wire.Kinds[kind].Filter)) {
			notify(wire.Kinds[kind].Changed, nil)
		}
	})
	granted = granted.
		With("resourceSubscriptions", grant(ctx, uris, func(ctx context.Context, uri string) error {
			return e.gateway.Subscribe(ctx, x.Client, uri, false, notify)
		})).
		With("taskIds", grant(ctx, tasks, func(ctx context.Context, id string) error {
			return e.gateway.WatchTask(ctx, x.Client, id, notify, end)
		}))
	x.buf = nil // subscriptions use its bytes until they notice the end

	acknowledged := wire.Object{}.With("notifications", granted.JSON()).WithMeta(tag)
	if !x.out.send(&wire.Message{Method: "notifications/subscriptions/acknowledged", Params: acknowledged}) {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "subscriptions/listen needs a client that accepts text/event-stream")
	}
	box.drain(ctx, x.out, nil)
	return wire.Object{}.WithMeta(tag), parent.Err()
}

func distinct(array wire.Value) []string {
	texts := wire.Texts(array)
	slices.Sort(texts)
	return slices.Compact(texts)
}

// grant starts the subscriptions together, and returns those that began in time.
func grant(ctx context.Context, wanted []string, start func(context.Context, string) error) wire.Value {
	began := make([]string, len(wanted))
	var all sync.WaitGroup
	for i, name := range wanted {
		all.Go(func() {
			ctx, cancel := context.WithCancel(ctx)
			late := time.AfterFunc(grantWait, cancel)
			if err := start(ctx, name); late.Stop() && err == nil {
				began[i] = name
			} else {
				cancel()
			}
		})
	}
	all.Wait()
	if began = slices.DeleteFunc(began, func(name string) bool { return name == "" }); len(began) == 0 {
		return nil
	}
	return wire.Strings(began)
}
