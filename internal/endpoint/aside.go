package endpoint

import (
	"fmt"
	"runtime/debug"
)

// aside runs a job on another goroutine, and waits for it. It is for what goes
// deep before a stream falls idle: sending headers, or using the store. The
// connection's goroutine would keep the larger stack for as long as the stream
// lasts, which is a fifth more memory.
func aside(job func()) {
	panicked := make(chan string)
	go func() {
		defer close(panicked)
		defer func() {
			if fault := recover(); fault != nil {
				panicked <- fmt.Sprintf("%v\n%s", fault, debug.Stack())
			}
		}()
		job()
	}()
	if report, ok := <-panicked; ok {
		panic(report) // here, where net/http confines it to the request
	}
}
