package signin

import (
	"net/http"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// What a throttle allows at once, and how soon it allows one more.
const (
	burstOfOne, periodOfOne = 100, 10 * time.Second
	burstOfAll, periodOfAll = 1000, time.Second
	// crowdedCost is what a request costs its address once half of burstOfAll is
	// gone, so that it takes hundreds of addresses to use up the rest.
	crowdedCost = 30
)

// A throttle bounds what each address, and all together, can make the gateway
// store or fetch without a key. The zero value is ready.
type throttle struct {
	mu        sync.Mutex
	all       *rate.Limiter
	addresses cache[netip.Prefix, *rate.Limiter]
}

var errThrottled = bad("temporarily_unavailable", "there are too many requests; try again in a few minutes").as(http.StatusTooManyRequests)

// admit counts a request, unless it is one too many.
func (t *throttle) admit(r *http.Request) error { return t.take(r, true) }

// check is admit without the counting.
func (t *throttle) check(r *http.Request) error { return t.take(r, false) }

func (t *throttle) take(r *http.Request, count bool) error {
	network, at := networkOf(r), now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.all == nil {
		t.all = rate.NewLimiter(rate.Every(periodOfAll), burstOfAll)
	}
	own, known := t.addresses.get(network)
	if !known {
		own = rate.NewLimiter(rate.Every(periodOfOne), burstOfOne)
	}
	cost := 1
	if t.all.TokensAt(at) < burstOfAll/2 {
		cost = crowdedCost
	}
	if own.TokensAt(at) < float64(cost) || t.all.TokensAt(at) < 1 {
		return errThrottled
	}
	if count {
		own.AllowN(at, cost)
		t.all.AllowN(at, 1)
		t.addresses.put(network, own, at.Add(burstOfOne*periodOfOne))
	}
	return nil
}

// networkOf returns whose a request is.
func networkOf(r *http.Request) netip.Prefix {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	addr := peer.Addr().Unmap()
	network, _ := addr.Prefix(min(addr.BitLen(), 48)) // what one IPv6 site gets
	return network
}
