package limit

import (
	"fmt"
	"time"
)

// A Well holds buckets that several meters share. It gives up to want tokens of
// one, or else says when it will have any.
type Well func(bucket string, r Rate, want int) (got int, wait time.Duration, err error)

// A share is what a meter has drawn from a bucket. It draws a hundredth at a time, so
// a rate below 200 calls is exact, and a larger one needs few queries. What it has
// drawn and not used is all that can be spent later than the rate allows.
type share struct {
	tokens int
	dry    time.Time // until when the bucket has none
	err    error     // if that is only presumed
}

func (s *share) refusal(r Rate, now time.Time) *Refusal {
	if s.tokens > 0 {
		return nil
	}
	return &Refusal{Limit: r.String(), RetryAfter: max(s.dry.Sub(now), 0), Err: s.err}
}

// wellRetry is how long a well that has failed counts as dry.
const wellRetry = 100 * time.Millisecond

// draw refills a share. The calls that find it empty together make one query.
func (m *Meter) draw(scope Scope, name string, r Rate) {
	bucket := fmt.Sprint(scope, " ", r, " ", name)
	_, _, _ = m.drawing.Do(bucket, func() (any, error) {
		got, wait, err := m.Well(bucket, r, max(r.Calls/100, 1))
		m.mu.Lock()
		defer m.mu.Unlock()
		s := m.gauge(scope, name, r).share
		switch {
		case got > 0:
			*s = share{tokens: s.tokens + got}
		case err != nil:
			s.dry, s.err = time.Now().Add(wellRetry), err
		default:
			s.dry, s.err = time.Now().Add(max(wait, time.Millisecond)), nil
		}
		return nil, nil
	})
}
