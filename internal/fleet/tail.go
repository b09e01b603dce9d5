package fleet

import (
	"strings"
	"sync"
	"unicode"
)

// tailSize is how much of a command's standard error is shown.
const tailSize = 2 << 10

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	// More is kept than shown, so that a secret at the edge is still recognised.
	const kept = 8 * tailSize
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p[max(0, len(p)-kept):]...)
	if len(t.data) > 2*kept {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-kept:])]
	}
	return len(p), nil
}

// text returns the end, masked, and without what would act on a terminal.
func (t *tail) text(mask func(string) string) string {
	t.mu.Lock()
	all := string(t.data)
	t.mu.Unlock()
	all = mask(all)
	if len(all) > tailSize {
		all = all[len(all)-tailSize:]
		if _, whole, _ := strings.Cut(all, "\n"); strings.TrimSpace(whole) != "" {
			all = whole
		}
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, all))
}
