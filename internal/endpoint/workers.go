package endpoint

import "sync/atomic"

const maxIdleWorkers = 64

// workers runs requests on goroutines that have served one before. A new one
// would first have to grow its stack to the depth of a call, by copying it.
type workers struct {
	jobs chan func()
	quit <-chan struct{}
	idle atomic.Int32
}

// run starts a job, as the go statement would.
func (w *workers) run(job func()) {
	select {
	case w.jobs <- job:
	default:
		go w.work(job)
	}
}

func (w *workers) work(job func()) {
	for job != nil {
		job()
		job = nil
		if w.idle.Add(1) <= maxIdleWorkers {
			select {
			case job = <-w.jobs:
			case <-w.quit:
			}
		}
		w.idle.Add(-1)
	}
}
