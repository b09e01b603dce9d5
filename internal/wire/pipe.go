package wire

import (
	"os"
	"sync"
)

const (
	narrowPipe, widePipe = 64 << 10, 1 << 20 // Linux's default, and the most that it lets anyone ask for

	// Linux allows one user's pipes 64 MiB in all, and makes later ones tiny.
	maxWidePipes = 16
)

var widePipes = make(chan struct{}, maxWidePipes)

// A Pipe is an end of a pipe that widens once it carries a large message. In a
// narrow one, reader and writer take turns at every few pages, which doubles
// the cost of a call.
type Pipe struct {
	file    *os.File
	decided sync.Once
	leave   func() // widePipes, if it is among them
}

// NewPipe takes over a file. If that is no pipe, it is used as it is.
func NewPipe(file *os.File) *Pipe { return &Pipe{file: file} }

func (p *Pipe) Read(b []byte) (int, error) {
	n, err := p.file.Read(b)
	if n >= readSize {
		p.decided.Do(p.widen)
	}
	return n, err
}

func (p *Pipe) Write(b []byte) (int, error) {
	if len(b) > narrowPipe {
		p.decided.Do(p.widen)
	}
	return p.file.Write(b)
}

// Close may be called again, and interrupts a Read or Write if the file's would.
func (p *Pipe) Close() error {
	if p.decided.Do(func() {}); p.leave != nil {
		p.leave()
	}
	return p.file.Close()
}

func (p *Pipe) widen() {
	select {
	case widePipes <- struct{}{}:
		p.leave = sync.OnceFunc(func() { <-widePipes })
		resizePipe(p.file, widePipe)
	default:
	}
}
