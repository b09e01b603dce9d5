package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A Kind is one of the four things that a server lists.
type Kind = wire.Kind

// The kinds of list.
const (
	Tools     = wire.Tools
	Prompts   = wire.Prompts
	Resources = wire.Resources
	Templates = wire.Templates
)

// Limits on one list, beside [Options.MaxMessageSize].
const (
	MaxPages = 10_000
	MaxItems = 100_000
)

// A List is all the pages of one list.
type List struct {
	Items []json.RawMessage

	// TTL is the shortest ttlMs of the pages, and zero if they gave none.
	TTL time.Duration

	// Warnings are sentences about whatever was left out.
	Warnings []string
}

func (l *List) warn(format string, args ...any) {
	if len(l.Warnings) < 20 {
		l.Warnings = append(l.Warnings, fmt.Sprintf(format, args...))
	}
}

// List reads every page of a list. If the pages loop, pass a limit or outlast
// the context's deadline, it keeps what it has read, without repeats, and adds a
// warning. A server that does not offer the kind gives an empty list.
func (c *Conn) List(ctx context.Context, kind Kind) (*List, error) {
	info, err := c.Info(ctx)
	if err != nil {
		return nil, err
	}
	// Some servers have tools and forget to declare them, so ask in any case.
	declared := info.Offers(wire.Kinds[kind].Capability)
	if !declared && kind != Tools {
		return &List{}, nil
	}
	list, err := c.pages(ctx, wire.Kinds[kind])
	if answer := asAnswer(err); answer != nil && (!declared || answer.Code == wire.CodeMethodNotFound && kind != Tools) {
		list = &List{}
	} else if err != nil {
		return nil, c.classify(ctx, err)
	}
	if kind == Tools {
		c.learnTools(list)
	}
	for i, warning := range list.Warnings {
		list.Warnings[i] = c.server.Mask(warning)
	}
	return list, nil
}

func (c *Conn) pages(ctx context.Context, kind wire.KindNames) (*List, error) {
	tab := c.opts.Memory.Open()
	defer tab.Close()
	list, size, params := &List{}, 0, Object{}
	keys, cursors := map[string]bool{}, map[string]bool{}
	for {
		reply, err := c.exchange(ctx, &Request{Method: kind.Method, Params: params, housekeeping: true})
		if err != nil && len(list.Items) > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			list.warn("Its list of %s did not end in time; the %d that were read are kept.", kind.Field, len(list.Items))
			return list, nil
		} else if err != nil {
			return nil, err
		}
		items := reply.Result.Get(kind.Field)
		if !wire.IsArray(items) && string(items) != "null" {
			return nil, badResponse("its answer to %s has no %q array", kind.Method, kind.Field)
		}
		if err := tab.Set(budget.Message(size + len(items))); err != nil {
			return nil, unreadable(err)
		}
		for item := range wire.Each(items) {
			key := wire.Members(item).Text(kind.Key)
			size += len(item)
			switch {
			case len(list.Items) == MaxItems || size > c.opts.MaxMessageSize:
				list.warn("Its list of %s is too long; the first %d are kept.", kind.Field, len(list.Items))
				return list, nil
			case key == "":
				list.warn("One of its %s has no %s and is withheld.", kind.Field, kind.Key)
			case !keys[key]:
				keys[key] = true
				list.Items = append(list.Items, bytes.Clone(item))
			}
		}
		if ttl := ttlOf(reply.Result); len(cursors) == 0 || ttl < list.TTL {
			list.TTL = ttl
		}
		cursor := string(reply.Result.Get("nextCursor"))
		reply.Release()
		size += len(cursor)
		switch {
		case cursor == "" || cursor == "null" || cursor == `""` && cursors[cursor]:
			return list, nil
		case cursor == `""` && !c.Protocol().Modern():
			return list, nil // how servers in typed languages write "none"
		case cursors[cursor] || len(cursors)+1 == MaxPages || size > c.opts.MaxMessageSize:
			list.warn("Its list of %s does not end; the %d that were read are kept.", kind.Field, len(list.Items))
			return list, nil
		}
		cursors[cursor] = true
		params = params.With("cursor", wire.Value(cursor))
	}
}

// ttlOf returns a page's ttlMs, or zero if it has no usable one.
func ttlOf(page Object) time.Duration {
	ms, _ := strconv.ParseFloat(string(page.Get("ttlMs")), 64)
	return time.Duration(min(max(ms, 0), 1e12)) * time.Millisecond
}
