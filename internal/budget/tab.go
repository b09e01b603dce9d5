package budget

// Small is the size of a message that the fixed price of its request or
// connection covers. An answer of that size is never lost for want of memory.
const Small = 16 << 10

// Message returns the price of a message: it is held as it came, and as it goes.
func Message(size int) int {
	if size <= Small {
		return 0
	}
	return 2 * size
}

// A Tab is what one request, stream or list holds of an account. Whoever opens
// it must close it, and guard it as any other value. A zero or closed tab counts
// nothing.
type Tab struct {
	account *Account
	held    int
}

// Open returns an empty tab.
func (a *Account) Open() Tab { return Tab{account: a} }

// Held returns the bytes on the tab.
func (t *Tab) Held() int { return t.held }

// Set makes the tab hold n bytes, or returns an ErrFull and changes nothing.
// Holding less never fails.
func (t *Tab) Set(n int) error {
	if n > large {
		return t.set(n, largeFactor)
	}
	return t.set(n, smallFactor)
}

// Add is Set, for n bytes more.
func (t *Tab) Add(n int) error { return t.Set(t.held + n) }

// Force is Set without the refusal, for memory that was granted to another tab
// a moment ago, or that cannot be given up.
func (t *Tab) Force(n int) { _ = t.set(n, 0) }

func (t *Tab) set(n, factor int) error {
	if t.account == nil || n == t.held {
		return nil
	}
	err := t.account.add(n-t.held, factor)
	if err == nil {
		t.held = n
	}
	return err
}

// Move returns the tab for another to close, and leaves a closed one.
func (t *Tab) Move() (moved Tab) {
	moved, *t = *t, Tab{}
	return moved
}

// Close gives everything back.
func (t *Tab) Close() {
	t.Force(0)
	t.account = nil
}
