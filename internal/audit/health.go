package audit

// Failing reports whether the latest commit failed, or is stuck.
func (l *Log) Failing() bool {
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	return l.queue.failing
}
