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

var errTooManySubscriptions = wire.Errorf(wire.CodeInvalidParams, "one request can have at most %d subscriptions", maxSubscriptions)

// listen serves subscriptions/listen until the client or the gateway goes.
func (e *Endpoint) listen(parent context.Context, x *exchange) (wire.Object, error) {
	filter := x.Params.Object("notifications")
	uris, tasks, err := x.subjects(filter)
	if err != nil {
		return nil, err
	}
	ctx, end := e.until(parent, e.open)
	defer end()

	tag := wire.Object{}.With(wire.MetaSubscriptionID, x.id)
	var box outbox
	box.open(x.Client)
	defer box.close()
	notify := func(method string, params wire.Object) {
		box.put(&wire.Message{Method: method, Params: params.WithMeta(params.Object("_meta").With(wire.MetaSubscriptionID, x.id))})
	}
	var granted wire.Object
	for _, kind := range wire.Kinds {
		if wire.IsTrue(filter.Get(kind.Filter)) {
			granted = granted.With(kind.Filter, wire.True)
		}
	}
	x.Client.WatchLists(ctx, func(kind wire.Kind) {
		if wire.IsTrue(filter.Get(wire.Kinds[kind].Filter)) {
			notify(wire.Kinds[kind].Changed, nil)
		}
	})
	granted = granted.
		With("resourceSubscriptions", grant(uris, func(uri string, promised func() bool) error {
			return x.Client.Subscribe(ctx, uri, promised, notify)
		})).
		With("taskIds", grant(tasks, func(id string, promised func() bool) error {
			err := x.Client.WatchTask(ctx, id, notify, end)
			if err != nil && promised() {
				end() // or the client would wait for news that never comes
			}
			return err
		}))
	x.buf = nil // subscriptions use its bytes until they notice the end

	acknowledged := false
	aside(func() {
		params := wire.Object{}.With("notifications", granted.JSON()).WithMeta(tag)
		acknowledged = x.out.send(&wire.Message{Method: "notifications/subscriptions/acknowledged", Params: params})
	})
	if !acknowledged {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "subscriptions/listen needs a client that accepts text/event-stream")
	}
	box.drain(ctx, x.out, nil)
	if parent.Err() == nil {
		box.flush(x.out) // a server's stream may end right after its last news
	}
	return wire.Object{}.WithMeta(tag), parent.Err()
}

// subjects returns the resources and tasks that a filter names, or refuses it.
func (x *exchange) subjects(filter wire.Object) (uris, tasks []string, err error) {
	if filter == nil {
		return nil, nil, x.Refuse(wire.Errorf(wire.CodeInvalidParams, `"notifications" must be an object`))
	}
	uriArray, taskArray := filter.Get("resourceSubscriptions"), filter.Get("taskIds")
	if wire.LongerThan(uriArray, maxSubscriptions) || wire.LongerThan(taskArray, maxSubscriptions) { // before they are decoded
		return nil, nil, x.Refuse(errTooManySubscriptions)
	}
	uris, tasks = distinct(uriArray), distinct(taskArray)
	if len(uris)+len(tasks) > maxSubscriptions {
		return nil, nil, x.Refuse(errTooManySubscriptions)
	}
	if len(tasks) > 0 {
		if err := x.Client.NeedsTasks(); err != nil {
			return nil, nil, x.Refuse(err)
		}
	}
	return uris, tasks, nil
}

func distinct(array wire.Value) []string {
	texts := wire.Texts(array)
	slices.Sort(texts)
	return slices.Compact(texts)
}

// grant starts the subscriptions together, and returns all but those that fail
// in time. A server that is slow, as when it starts, keeps its own. After a
// failure, promised reports whether it is too late to tell the client.
func grant(wanted []string, start func(name string, promised func() bool) error) wire.Value {
	if len(wanted) == 0 {
		return nil
	}
	var mu sync.Mutex
	refused := map[string]bool{}
	late, allAnswered := context.WithTimeout(context.Background(), grantWait)
	var all sync.WaitGroup
	for _, name := range wanted {
		promised := sync.OnceValue(func() bool {
			mu.Lock()
			defer mu.Unlock()
			refused[name] = late.Err() == nil
			return !refused[name]
		})
		all.Go(func() {
			if start(name, promised) != nil {
				promised()
			}
		})
	}
	go func() {
		all.Wait()
		allAnswered()
	}()
	<-late.Done()
	mu.Lock()
	defer mu.Unlock()
	wanted = slices.DeleteFunc(wanted, func(name string) bool { return refused[name] })
	if len(wanted) == 0 {
		return nil
	}
	return wire.Strings(wanted)
}
