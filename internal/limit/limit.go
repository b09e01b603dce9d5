// Package limit bounds how often and how many at once calls are made.
package limit

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// A Limit is a rate and a concurrency. A zero field sets no bound of its own.
type Limit struct {
	Rate        Rate `json:"rate,omitzero" yaml:"rate,omitempty" doc:"Calls in a period, such as 100/min. That many may come at once."`
	Concurrency int  `json:"concurrency,omitzero" yaml:"concurrency,omitempty" doc:"Calls in flight."`
}

// Check returns an *invalid.Error if the limit makes no sense.
func (l Limit) Check() error {
	if l.Concurrency < 0 {
		return invalid.Field("concurrency", "it cannot be negative")
	}
	return nil
}

// Or fills in what l leaves open.
func (l Limit) Or(fallback Limit) Limit {
	if l.Rate.IsZero() {
		l.Rate = fallback.Rate
	}
	if l.Concurrency == 0 {
		l.Concurrency = fallback.Concurrency
	}
	return l
}

// A Rate is a number of calls in a period. The zero value is no limit.
type Rate struct {
	Calls int
	Per   time.Duration
}

var (
	rateSyntax = regexp.MustCompile(`^(\d{1,9}) *(?:/|per ) *([a-z]+)$`)
	units      = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": 24 * time.Hour, "day": 24 * time.Hour,
	}
	unitNames = map[time.Duration]string{time.Second: "s", time.Minute: "min", time.Hour: "h", 24 * time.Hour: "day"}
)

// UnmarshalText reads a rate such as "100/min".
func (r *Rate) UnmarshalText(text []byte) error {
	if m := rateSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(string(text)))); m != nil {
		if calls, _ := strconv.Atoi(m[1]); calls > 0 && units[m[2]] > 0 {
			*r = Rate{Calls: calls, Per: units[m[2]]}
			return nil
		}
	}
	return errors.New("a rate is a number above zero per s, min, h or day, such as 100/min")
}

// MarshalText implements encoding.TextMarshaler.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// IsZero reports whether r is no limit.
func (r Rate) IsZero() bool { return r.Calls == 0 }

func (r Rate) String() string {
	if r.IsZero() {
		return ""
	}
	return fmt.Sprintf("%d/%s", r.Calls, unitNames[r.Per])
}
