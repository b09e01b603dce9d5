package limit

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

// A Scope is what a limit applies to.
type Scope int

// The scopes. Each call counts against one of each.
const (
	Key Scope = iota
	Server
	Workspace
	scopes
)

func (s Scope) String() string { return [...]string{"key", "server", "workspace"}[s] }

// A Claim names the key, server and workspace of a call, with the limit of each.
type Claim [scopes]struct {
	Name  string
	Limit Limit
}

// A Meter counts the calls of one workspace. Limits come with each call, so
// that changing one loses no count. The zero value is ready.
type Meter struct {
	// Well, unless nil, has the rates' buckets. Calls in flight are still counted here.
	Well Well

	drawing singleflight.Group
	mu      sync.Mutex
	gauges  [scopes]map[string]*gauge
	kept    [scopes]int // how many gauges the last sweep left
}

type gauge struct {
	inFlight int
	rate     Rate
	// With a rate, it has one of these.
	bucket *rate.Limiter
	share  *share
}

// A Refusal says which limit was reached.
type Refusal struct {
	Scope      Scope
	Limit      string // such as "100/min"
	RetryAfter time.Duration
	Err        error // if it could not be checked
}

// A Permit is a call that counts as in flight until it is released.
type Permit struct {
	meter  *Meter
	gauges [scopes]*gauge
}

// Take admits a call under all its limits, or charges it to none.
func (m *Meter) Take(claim *Claim) (Permit, *Refusal) {
	for {
		p, r := m.take(claim)
		if r == nil || r.RetryAfter > 0 || m.Well == nil {
			return p, r
		}
		m.draw(r.Scope, claim[r.Scope].Name, claim[r.Scope].Limit.Rate)
	}
}

// take tries once. A refusal without a RetryAfter means that drawing from the well may help.
func (m *Meter) take(claim *Claim) (Permit, *Refusal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := Permit{meter: m}
	var now time.Time
	var worst *Refusal
	for scope := range scopes {
		l := claim[scope].Limit
		if !l.Rate.IsZero() && now.IsZero() {
			now = time.Now()
		}
		p.gauges[scope] = m.gauge(scope, claim[scope].Name, l.Rate)
		r := p.gauges[scope].refusal(l, now)
		if r != nil && (worst == nil || r.RetryAfter > worst.RetryAfter) {
			worst = r
			worst.Scope = scope
		}
	}
	if worst != nil {
		return Permit{}, worst
	}
	for _, g := range p.gauges {
		g.inFlight++
		if g.bucket != nil {
			g.bucket.ReserveN(now, 1)
		} else if g.share != nil {
			g.share.tokens--
		}
	}
	return p, nil
}

// Release ends the call.
func (p *Permit) Release() {
	p.meter.mu.Lock()
	defer p.meter.mu.Unlock()
	for _, g := range p.gauges {
		g.inFlight--
	}
}

func (m *Meter) gauge(scope Scope, name string, r Rate) *gauge {
	g := m.gauges[scope][name]
	if g == nil {
		if m.gauges[scope] == nil {
			m.gauges[scope] = map[string]*gauge{}
		}
		m.sweep(scope)
		g = new(gauge)
		m.gauges[scope][name] = g
	}
	if g.rate != r {
		g.rate, g.bucket, g.share = r, nil, nil
		switch {
		case r.IsZero():
		case m.Well != nil:
			g.share = new(share)
		default:
			g.bucket = rate.NewLimiter(rate.Limit(float64(r.Calls)/r.Per.Seconds()), r.Calls)
		}
	}
	return g
}

// sweep drops the gauges that hold nothing, each time that their number has doubled.
func (m *Meter) sweep(scope Scope) {
	if len(m.gauges[scope]) > 2*m.kept[scope]+1000 {
		maps.DeleteFunc(m.gauges[scope], func(_ string, g *gauge) bool {
			return g.inFlight == 0 && (g.bucket == nil || g.bucket.Tokens() >= float64(g.bucket.Burst()))
		})
		m.kept[scope] = len(m.gauges[scope])
	}
}

func (g *gauge) refusal(l Limit, now time.Time) *Refusal {
	if g.bucket != nil {
		if missing := 1 - g.bucket.TokensAt(now); missing > 0 {
			return &Refusal{Limit: l.Rate.String(), RetryAfter: time.Duration(missing / float64(g.bucket.Limit()) * float64(time.Second))}
		}
	}
	if l.Concurrency > 0 && g.inFlight >= l.Concurrency {
		// Nobody knows when a call will end.
		return &Refusal{Limit: fmt.Sprintf("%d at once", l.Concurrency), RetryAfter: time.Second}
	} else if g.share != nil {
		return g.share.refusal(l.Rate, now)
	}
	return nil
}
