package endpoint

// aside runs a job on another goroutine, and waits for it. It is for what goes
// deep before a stream falls idle: sending headers, or using the store. The
// connection's goroutine would keep the larger stack for as long as the stream
// lasts, which is a fifth more memory.
func aside(job func()) {
	done := make(chan any)
	go func() {
		defer func() { done <- recover() }()
		job()
	}()
	if fault := <-done; fault != nil {
		panic(fault) // where net/http confines it to the request
	}
}
