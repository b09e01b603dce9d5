package limit_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/limit"
)

func TestMetersThatShareAWellAskItSeldom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left, asked, fault := 1000, 0, error(nil)
		well := func(_ string, _ limit.Rate, want int) (int, time.Duration, error) {
			got := min(want, left)
			left, asked = left-got, asked+1
			return got, time.Minute, fault
		}
		meters := []*limit.Meter{{Well: well}, {Well: well}}
		claim, admitted := &limit.Claim{limit.Key: {Name: "k", Limit: limit.Limit{Rate: limit.Rate{Calls: 1000, Per: time.Hour}}}}, 0
		for i := range 3000 {
			if p, refused := meters[i%2].Take(claim); refused == nil {
				admitted++
				p.Release()
			} else if refused.RetryAfter != time.Minute {
				t.Fatalf("refused with %+v", refused)
			}
		}
		if admitted != 1000 || asked != 100+len(meters) {
			t.Errorf("%d calls were admitted, and the well was asked %d times", admitted, asked)
		}
		time.Sleep(time.Minute)
		fault = errors.New("it is down")
		if _, refused := meters[0].Take(claim); refused == nil || !errors.Is(refused.Err, fault) {
			t.Errorf("with no well: %+v", refused)
		}
	})
}
