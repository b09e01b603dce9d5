package fleet

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

const (
	listTimeout = 30 * time.Second // for each list, with all its pages
	// otherListsWait is how long the other lists may hold up the tools.
	otherListsWait = 1500 * time.Millisecond
)

// fetch reads all that a server offers. Only its tools are essential. If another
// list fails, the previous one stands, with a warning. If the others are slow,
// early gets the tools meanwhile, unless they are no news.
func (sl *slot) fetch(ctx context.Context, early func(catalog.Offer) error) (offer catalog.Offer, ttl time.Duration, err error) {
	// Connecting comes first, since it has a limit of its own.
	if _, err = sl.conn.Info(ctx); err != nil {
		return offer, 0, err
	}
	s := sl.server
	previous := cmp.Or(s.fleet.owned.get(sl), s.listing.Load())
	for kind := range offer.Lists {
		offer.Lists[kind] = previous.Offered(wire.Kind(kind))
	}
	tab := s.fleet.Memory[budget.Traffic].Open() // for the lists that wait for the rest
	defer tab.Close()
	add := func(kind wire.Kind) error {
		list, err := listWithin(ctx, sl.conn, kind, listTimeout)
		if err != nil {
			return err
		}
		offer.Lists[kind] = list.Items
		offer.Warnings = append(offer.Warnings, list.Warnings...)
		size := 0
		for _, item := range list.Items {
			size += len(item)
		}
		tab.Force(tab.Held() + size)
		if list.TTL > 0 {
			ttl = min(cmp.Or(ttl, list.TTL), list.TTL)
		}
		return nil
	}
	if err = add(wire.Tools); err == nil {
		offer.Info, err = sl.conn.Info(ctx) // listing may have reconnected
	}
	if err != nil {
		return offer, 0, err
	}

	interim, others := offer, make(chan error, 1)
	interim.Partial = true
	interim.Warnings = append(slices.Clone(offer.Warnings), "Its other lists are slow, and are still being read.")
	go func() {
		for _, kind := range []wire.Kind{wire.Prompts, wire.Resources, wire.Templates} {
			if f := failure.Classify(add(kind)); f != nil {
				offer.Warnings = append(offer.Warnings, fmt.Sprintf("Its %s could not be listed (%s).", wire.Kinds[kind].Field, f.Reason))
			}
		}
		others <- ctx.Err()
	}()
	select {
	case err = <-others:
	case <-time.After(otherListsWait):
		if s.health.Load().state != Healthy || !reflect.DeepEqual(interim.Lists[wire.Tools], previous.Offered(wire.Tools)) {
			_ = early(interim) // if it fails, so does the whole
		}
		err = <-others
	}
	return offer, ttl, err
}

func listWithin(ctx context.Context, conn *upstream.Conn, kind wire.Kind, limit time.Duration) (*upstream.List, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, &failure.Failure{
		Reason: failure.Timeout, Detail: fmt.Sprintf("no list within %v", limit), Remedy: "Check that it is not overloaded.",
	})
	defer cancel()
	return conn.List(ctx, kind)
}
