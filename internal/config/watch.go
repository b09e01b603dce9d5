package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"
)

const pollInterval = 500 * time.Millisecond

// Watch calls apply with the result of loading the file, once at the start
// and then after each change to it or to an env or CA file that it names. It
// returns when ctx ends.
//
// A change counts once two polls in a row see the same text, so a save in
// progress is passed over. A file that stays bad, empty or missing gives one
// call with an error and a nil config. A file that has not been there yet
// gives none.
func (s Source) Watch(ctx context.Context, apply func(*Config, error)) {
	seen := snapshot{}
	var applied snapshot
	if _, err := seen.read(s.Path); errors.Is(err, fs.ErrNotExist) {
		applied = seen
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
		now := seen.again()
		if now.equal(seen) && !now.equal(applied) {
			apply(s.load(now))
			applied = now
		}
		seen = now
	}
}

// again reads the same files afresh.
func (s snapshot) again() snapshot {
	fresh := snapshot{}
	for path := range s {
		fresh[path] = readText(path)
	}
	return fresh
}

func (s snapshot) equal(o snapshot) bool {
	return maps.EqualFunc(s, o, func(a, b contents) bool {
		return a.text == b.text && fmt.Sprint(a.err) == fmt.Sprint(b.err)
	})
}
