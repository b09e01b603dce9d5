package limit

import (
	"strconv"
	"testing"
	"time"
)

func TestKeysThatComeAndGoAreForgottenButNoCountIs(t *testing.T) {
	var m Meter
	busy := &Claim{Key: {Name: "busy", Limit: Limit{Concurrency: 1}}}
	spent := &Claim{Key: {Name: "spent", Limit: Limit{Rate: Rate{1, time.Hour}}}}
	_, _ = m.Take(busy)
	once, _ := m.Take(spent)
	once.Release()
	for i := range 10_000 {
		p, _ := m.Take(&Claim{Key: {Name: strconv.Itoa(i)}})
		p.Release()
	}
	_, stillBusy := m.Take(busy)
	_, stillSpent := m.Take(spent)
	if len(m.gauges[Key]) > 1100 || stillBusy == nil || stillSpent == nil {
		t.Errorf("%d gauges; refusals %v and %v", len(m.gauges[Key]), stillBusy, stillSpent)
	}
}
