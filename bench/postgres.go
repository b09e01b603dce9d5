//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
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
			if now, err := process.CPUTime(pid); err == nil { // or it has just ended
				spent, last[pid] = spent+now-last[pid], now
			}
		}
		return micros(spent) / float64(gateway.requests), err
	}
}

// A deployment starts replicas on a database. The first of them has the clients.
type deployment func(r *rig, s scenario, database string) ([]*forwarder, error)

func oneReplica(r *rig, s scenario, database string) ([]*forwarder, error) {
	f, err := r.startGateway(s, r.entry("bench", s.server), database)
	return []*forwarder{f}, err
}

// twoReplicas sends every request to the one that does not have its session.
func twoReplicas(r *rig, s scenario, database string) ([]*forwarder, error) {
	home, err := r.startGateway(scenario{server: s.server}, r.entry("bench", s.server), database)
	if err != nil {
		return nil, err
	}
	front, err := r.launchGateway(s, r.entry("bench", s.server), database)
	if err != nil {
		return nil, err
	}
	if front.door, err = readBanner(front.stdout, false); err != nil {
		return nil, err
	}
	front.key = home.key
	front.clients, err = httpClients(s, home, front)
	return []*forwarder{front, home}, err
}

// jointCost is the cost of the first replica's turn to them all.
func jointCost(replicas []*forwarder) probe {
	return func() (float64, error) {
		cost, err := replicas[0].cost()
		for _, f := range replicas[1:] {
			total, clockErr := f.uncounted()
			cost, err = cost+total/float64(replicas[0].requests), cmp.Or(err, clockErr)
		}
		return cost, err
	}
}

func onPostgres(deploy deployment) func(*rig, scenario) (string, error) {
	return func(r *rig, s scenario) (string, error) {
		database, err := r.startPostgres()
		if err != nil {
			return "", err
		}
		conn, err := pgx.Connect(context.Background(), database)
		if err != nil {
			return "", err
		}
		defer conn.Close(context.Background())
		proxy, err := own(plainProxy)(r, s)
		if err != nil {
			return "", err
		}
		replicas, err := deploy(r, s, database)
		if err != nil {
			return "", err
		}
		costs, err := inTurn(proxy.cost, jointCost(replicas), postgresCost(conn, replicas[0]))
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%d | %s | %.1f", s.clients, compared(costs[0], costs[1]), median(costs[2])), nil
	}
}
