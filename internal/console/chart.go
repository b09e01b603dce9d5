package console

import (
	"fmt"

	"github.com/mcpgateway/mcp-gateway/internal/traffic"
)

// A chart is a server's traffic as SVG paths, in a box of 300 by 100.
type chart struct {
	CallBars, ErrorBars, LatencyLine string

	Calls, Sent, Errors, PeakCalls int
	MeanMS, PeakMS                 float64
}

func chartOf(minutes []traffic.Minute) (c chart) {
	for _, m := range minutes {
		c.Calls, c.Sent, c.Errors = c.Calls+m.Calls, c.Sent+m.Sent, c.Errors+m.Errors
		c.MeanMS += m.LatencyMS * float64(m.Sent)
		c.PeakCalls, c.PeakMS = max(c.PeakCalls, m.Calls), max(c.PeakMS, m.LatencyMS)
	}
	c.MeanMS /= float64(max(c.Sent, 1))
	const step = 300 / traffic.Minutes
	bar := func(x, n int) string {
		if n == 0 {
			return ""
		}
		height := max(96*n/c.PeakCalls, 4) // so that one error among thousands shows
		return fmt.Sprintf("M%d 100v-%dh%dv%dz", x+1, height, step-2, height)
	}
	for i, m := range minutes {
		c.CallBars += bar(i*step, m.Calls)
		c.ErrorBars += bar(i*step, m.Errors)
		if m.Sent == 0 {
			continue
		}
		point := fmt.Sprintf("%d %.0f", i*step+step/2, 97-92*m.LatencyMS/max(c.PeakMS, 0.001))
		if i > 0 && minutes[i-1].Sent > 0 {
			c.LatencyLine += "L" + point
		} else {
			c.LatencyLine += "M" + point + "h.1" // a dot, if no other follows
		}
	}
	return c
}
