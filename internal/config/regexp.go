package config

import (
	"regexp"
	"sync"
)

// lazyRegexp compiles a pattern on first use. Most commands read no config, and
// most files need few of this package's patterns.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
