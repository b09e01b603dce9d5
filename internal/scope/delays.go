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
	mu      sync.Mutex
	steps   [2][]*Delay // added during the last two steps; nil where one was stopped
	young   int         // which of the two is this one
	waiting int
	ticking bool
}

// A Delay is one piece of work. The zero value has none. It can be added again
// once it has been stopped, and it must not be copied.
type Delay struct {
	all *Delays

	// Guarded by all.mu.
	begin       func() (undo func())
	undo        func()
	step, place int
}

// Add has begin called soon, unless the delay is stopped first. Begin must neither
// block nor use the Delays.
func (all *Delays) Add(d *Delay, begin func() (undo func())) {
	all.mu.Lock()
	defer all.mu.Unlock()
	*d = Delay{all: all, begin: begin, step: all.young, place: len(all.steps[all.young])}
	all.steps[d.step] = append(all.steps[d.step], d)
	all.waiting++
	all.keepTicking()
}

func (all *Delays) keepTicking() {
	if all.waiting > 0 && !all.ticking {
		all.ticking = true
		time.AfterFunc(delayStep, all.tick)
	}
}

func (all *Delays) tick() {
	all.mu.Lock()
	defer all.mu.Unlock()
	old := 1 - all.young
	for _, d := range all.steps[old] {
		if d != nil {
			d.undo = d.begin()
			d.withdraw()
		}
	}
	all.steps[old], all.young = all.steps[old][:0], old
	all.ticking = false
	all.keepTicking()
}

// withdraw needs all.mu.
func (d *Delay) withdraw() {
	if d.begin != nil {
		d.all.steps[d.step][d.place], d.begin = nil, nil
		d.all.waiting--
	}
}

// Stop prevents the work, or else undoes it.
func (d *Delay) Stop() {
	if d.all == nil {
		return
	}
	d.all.mu.Lock()
	d.withdraw()
	undo := d.undo
	d.undo = nil
	d.all.mu.Unlock()
	if undo != nil {
		undo()
	}
}
