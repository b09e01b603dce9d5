package scope

import (
	"sync"
	"time"
)

// delayStep is the least that work is put off. The most is twice that.
const delayStep = 5 * time.Millisecond

// Delays puts off what only a slow request needs, such as watching for its
// client to leave. Most requests are over first, and all share one timer. The
// zero value is ready.
type Delays struct {
	mu         sync.Mutex
	young, old []*Delay
	ticking    bool
}

// A Delay is one piece of work. The zero value has none, and it must not be copied.
type Delay struct {
	mu    sync.Mutex
	begin func() (undo func())
	undo  func()
}

// Add has begin called soon, unless the delay is stopped first. It must not block.
func (all *Delays) Add(d *Delay, begin func() (undo func())) {
	d.begin = begin
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.young = append(all.young, d); !all.ticking {
		all.ticking = true
		time.AfterFunc(delayStep, all.tick)
	}
}

func (all *Delays) tick() {
	all.mu.Lock()
	due := all.old
	all.old, all.young = all.young, make([]*Delay, 0, len(all.young))
	if all.ticking = len(all.old) > 0; all.ticking {
		time.AfterFunc(delayStep, all.tick)
	}
	all.mu.Unlock()
	for _, d := range due {
		if d.mu.Lock(); d.begin != nil {
			d.undo = d.begin()
		}
		d.mu.Unlock()
	}
}

// Stop prevents the work, or else undoes it.
func (d *Delay) Stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.undo != nil {
		d.undo()
	}
	d.begin, d.undo = nil, nil
}
