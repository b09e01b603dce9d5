//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
)

// A rowTest lets pgtest take a row for a test. It ends by panicking with an ending.
type rowTest struct {
	testing.TB
	rig *rig
}

type ending struct{ error }

func (rowTest) Helper()                      {}
func (t rowTest) Cleanup(f func())           { t.rig.cleanups = append(t.rig.cleanups, f) }
func (rowTest) Fatal(args ...any)            { panic(ending{errors.New(fmt.Sprint(args...))}) }
func (rowTest) Fatalf(f string, args ...any) { panic(ending{fmt.Errorf(f, args...)}) }
func (rowTest) Skip(args ...any)             { panic(ending{skipped(fmt.Sprint(args...))}) }

// startPostgres returns the URL of a database on the driver's core, which syncs its commits.
func (r *rig) startPostgres() (url string, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case ending:
			err = p.error
		default:
			panic(p)
		}
	}()
	return pgtest.Start(rowTest{rig: r}).Database(), nil
}

// postgresCost is the CPU time of all the server's processes since it was last
// asked, for each request of the gateway's latest turn.
func postgresCost(conn *pgx.Conn, gateway *forwarder) probe {
	last := map[int]time.Duration{}
	return func() (float64, error) {
		var pids []int
		err := conn.QueryRow(context.Background(), "SELECT array_agg(pid) FROM pg_stat_activity").Scan(&pids)
		var spent time.Duration
		for _, pid := range pids {
			if now, err := cpuTime(pid); err == nil { // or it has just ended
				spent, last[pid] = spent+now-last[pid], now
			}
		}
		return micros(spent) / float64(gateway.requests), err
	}
}

func onPostgres(r *rig, s scenario) (string, error) {
	database, err := r.startPostgres()
	if err != nil {
		return "", err
	}
	conn, err := pgx.Connect(context.Background(), database)
	if err != nil {
		return "", err
	}
	defer conn.Close(context.Background())
	both, err := r.startAll(s, own(plainProxy), func(r *rig, s scenario) (*forwarder, error) {
		return r.startGateway(s, r.entry("bench", s.server), database)
	})
	if err != nil {
		return "", err
	}
	costs, err := inTurn(both[0].cost, both[1].cost, postgresCost(conn, both[1]))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d | %s | %.1f", s.clients, compared(costs[0], costs[1]), median(costs[2])), nil
}
