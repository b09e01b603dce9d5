package gateway

import (
	"fmt"
	"math"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
)

// Bounds on what one key has open that is not a call in flight.
const (
	maxWaiting   = 200    // calls that wait for a person
	maxFollowing = 10_000 // subscriptions
)

// ShareRates makes the rate limits draw on buckets that all replicas share. It must come before any request.
func (g *Gateway) ShareRates(w limit.Well) { g.meter.Well = w }

// take counts a request against its limits.
func (c *Client) take(st *standing, s *fleet.Server) (limit.Permit, error) {
	permit, reached := c.Gateway.meter.Take(&limit.Claim{
		limit.Key:       {Name: c.Key.Root(), Limit: st.limit},
		limit.Server:    {Name: s.Name, Limit: s.Config().Limit.Or(st.rules.Limits.Server)},
		limit.Workspace: {Limit: st.rules.Limits.Workspace},
	})
	switch {
	case reached == nil:
		return permit, nil
	case reached.Err != nil:
		return permit, &refusal{decision: unavailable, retryAfter: time.Second, sentence: "The gateway cannot reach its database to check a rate limit, so the request did not run. Try again."}
	}
	return permit, limitReached(reached, "this "+reached.Scope.String())
}

// placeToWait counts a call that waits for a person.
func (c *Client) placeToWait() (limit.Permit, error) {
	return c.occupy(&c.Gateway.waiting, maxWaiting, "calls that wait for a person")
}

// occupy takes one of the places that the key has on a meter.
func (c *Client) occupy(m *limit.Meter, places int, what string) (limit.Permit, error) {
	permit, reached := m.Take(&limit.Claim{limit.Key: {Name: c.Key.Root(), Limit: limit.Limit{Concurrency: places}}})
	if reached != nil {
		return permit, limitReached(reached, "this key's "+what)
	}
	return permit, nil
}

func limitReached(r *limit.Refusal, whose string) *refusal {
	wait := time.Duration(math.Ceil(r.RetryAfter.Seconds())) * time.Second
	return &refusal{decision: limited, retryAfter: r.RetryAfter, sentence: fmt.Sprintf(
		"The gateway's limit for %s (%s) has been reached, so the request did not run. Try again in %v.", whose, r.Limit, wait)}
}
