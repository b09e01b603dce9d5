//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	keysPath = "/api/v1/workspaces/default/keys"
	// shift is how long a passing key is used.
	shift = 5 * time.Second
)

type traffic struct {
	*gateway
	errands, requests, keys atomic.Int64
}

// run has one key stay throughout, with a client of each era. Beside it, one
// key after another is made, used and revoked.
func (t *traffic) run(ctx context.Context) error {
	all, ctx := errgroup.WithContext(ctx)
	all.Go(func() error { return t.useKey(ctx, false, rand.New(rand.NewPCG(1, 0))) })
	all.Go(func() (err error) {
		for random := rand.New(rand.NewPCG(2, 0)); err == nil && ctx.Err() == nil; {
			turn, end := context.WithTimeout(ctx, shift)
			err = t.useKey(turn, true, random)
			end()
		}
		return err
	})
	return all.Wait()
}

// useKey runs errands under a new key until ctx ends, and revokes it.
func (t *traffic) useKey(ctx context.Context, careless bool, random *rand.Rand) error {
	var key struct{ ID, Key string }
	answer, err := t.ask(http.MethodPost, keysPath, `{"name":"soak"}`)
	if err == nil {
		err = json.Unmarshal(answer, &key)
	}
	if err != nil {
		return err
	}
	u := &user{traffic: t, key: key.Key, careless: careless, transport: &http.Transport{MaxIdleConnsPerHost: 8}}
	defer u.transport.CloseIdleConnections()
	err = u.work(ctx, random)
	_, revoking := t.ask(http.MethodDelete, keysPath+"/"+key.ID, "")
	t.keys.Add(1)
	return errors.Join(err, revoking)
}

// A user holds a key. A careless one ends no session.
type user struct {
	*traffic
	key       string
	careless  bool
	transport *http.Transport
}

func (u *user) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodDelete && u.careless {
		return nil, errors.New("the session is abandoned")
	}
	u.requests.Add(1)
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+u.key)
	return u.transport.RoundTrip(r)
}

// A client is a user's session.
type client struct {
	*mcp.ClientSession
	user    *user
	version string
}

func (u *user) connect(ctx context.Context, version string) (*client, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "soak", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": "yes"}}, nil
		},
	}).Connect(ctx, &mcp.StreamableClientTransport{Endpoint: u.url + "/mcp", HTTPClient: &http.Client{Transport: u}}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	return &client{ClientSession: session, user: u, version: version}, err
}

// work starts errands at half the rate until ctx ends, and lets them finish.
func (u *user) work(ctx context.Context, random *rand.Rand) error {
	var clients []*client
	for _, version := range []string{wire.Modern, wire.LatestLegacy} {
		c, err := u.connect(context.WithoutCancel(ctx), version)
		if err != nil {
			return err
		}
		defer c.Close()
		clients = append(clients, c)
	}
	all, ctx := errgroup.WithContext(ctx)
	all.SetLimit(16)
	for tick := time.Tick(time.Duration(2 / *rate * float64(time.Second))); ctx.Err() == nil; <-tick {
		e, c, server := pick(random), clients[random.IntN(len(clients))], servers[random.IntN(len(servers))]
		all.Go(func() error {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
			defer cancel()
			u.errands.Add(1)
			if err := e.run(ctx, c, server); err != nil {
				return fmt.Errorf("%s, from a client of %s to server %s: %w", e.name, c.version, server, err)
			}
			return nil
		})
	}
	return all.Wait()
}
