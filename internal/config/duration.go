package config

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// A Duration is a length of time above zero that can also be written in days.
type Duration time.Duration

const day = 24 * time.Hour

// UnmarshalText reads a duration such as "45s", "2h" or "90d".
func (d *Duration) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	parsed, err := time.ParseDuration(written)
	for _, suffix := range []string{"d", "day", "days"} {
		if count, ok := strings.CutSuffix(written, suffix); ok {
			days, daysErr := strconv.ParseUint(count, 10, 16)
			parsed, err = time.Duration(days)*day, daysErr
		}
	}
	if err != nil || parsed <= 0 {
		return errors.New("it must be a length of time above zero, such as 45s, 2h or 90d")
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string {
	if t := time.Duration(d); t%day != 0 {
		return strings.Replace(strings.Replace(t.String(), "m0s", "m", 1), "h0m", "h", 1)
	}
	return strconv.Itoa(int(time.Duration(d)/day)) + "d"
}
