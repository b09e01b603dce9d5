//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// record is the i-th call, one a second, by 100 callers to 100 tools on 4 servers.
// Two of the servers are denied.
func record(i int) *audit.Record {
	random := rand.New(rand.NewPCG(1, uint64(i)))
	caller, tool := random.IntN(100), random.IntN(100)
	r := &audit.Record{
		Time: epoch.Add(time.Duration(i) * time.Second), Workspace: identity.DefaultWorkspace, Action: "tools/call",
		Caller: fmt.Sprint("member-", caller), Key: fmt.Sprintf("%012d", caller),
		Server: fmt.Sprint("server-", tool/25), Tool: fmt.Sprint("tool_", tool),
		Decision: "allow", Outcome: audit.OK, DurationMS: 12.5, RequestBytes: 150, ResponseBytes: 900,
	}
	switch {
	case i < 60:
		r.Server, r.Tool, r.Outcome = "server-3", "retired", audit.Refused
	case i < 70:
		r.Server, r.Decision, r.Outcome = "server-2", "limit", audit.Refused
	case tool < 50:
		r.Decision, r.Outcome = "deny", audit.Refused
	}
	return r
}

// fill writes n records to a new store, as a gateway would.
func fill(ctx context.Context, data string, n int) error {
	s, err := store.Open(ctx, data)
	if err != nil {
		return err
	}
	records := audit.Open(s, slog.Default())
	var next atomic.Int64
	var callers errgroup.Group
	for range 512 {
		callers.Go(func() (err error) {
			for i := int(next.Add(1)); i <= n && err == nil; i = int(next.Add(1)) {
				err = records.Add(record(i - 1))
			}
			return err
		})
	}
	return errors.Join(callers.Wait(), records.Close(), s.Close())
}
