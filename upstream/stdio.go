package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A process is the stdio transport: a child that reads and writes lines.
type process struct {
	link   *link
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser
	outbox chan line
	exited chan struct{}
}

// A line is a message on its way to the child.
type line struct {
	buf     *wire.Buffer
	written chan error
}

// grace is how long a child gets to exit.
const grace = time.Second

func startProcess(l *link) (*process, error) {
	p := &process{link: l, cmd: command(l.conn.server), outbox: make(chan line), exited: make(chan struct{})}
	p.cmd.Stderr, p.cmd.WaitDelay = l.conn.opts.Stderr, grace
	// A pipe of our own, since Wait would close exec's before it has been read.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	p.stdout, p.cmd.Stdout = wire.NewPipe(stdout), childStdout
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		if file, ok := p.stdin.(*os.File); ok {
			p.stdin = wire.NewPipe(file)
		}
		started := make(chan error)
		l.conn.background.Go(func() { p.run(started) })
		err = <-started
	}
	if err != nil {
		stdout.Close()
		return nil, err
	}
	l.conn.background.Go(p.write)
	l.conn.background.Go(p.read)
	return p, nil
}

// run starts the child and reaps it.
func (p *process) run(started chan<- error) {
	runtime.LockOSThread() // so that the thread lasts; see endWithParent
	defer runtime.UnlockOSThread()
	err := p.cmd.Start()
	if started <- err; err != nil {
		return
	}
	_ = p.cmd.Wait() // ProcessState has the outcome
	close(p.exited)
	// Its workers may still hold standard output open.
	if sleep(p.link.ctx, grace) {
		p.link.end(p.farewell())
	}
}

func (p *process) send(ctx context.Context, m *wire.Message, _ *call) error {
	out := line{m.Encode("", "\n"), make(chan error, 1)}
	select {
	case p.outbox <- out:
	case <-ctx.Done():
		return unsent(context.Cause(ctx))
	case <-p.link.ctx.Done():
		return unsent(context.Cause(p.link.ctx))
	}
	select {
	case err := <-out.written:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// write finishes each line that it starts, whether or not the sender still
// waits. Half a line would spoil the next.
func (p *process) write() {
	for {
		select {
		case out := <-p.outbox:
			n, err := p.stdin.Write(out.buf.B)
			if err != nil {
				p.link.end(p.farewell())
				if err = context.Cause(p.link.ctx); n < len(out.buf.B)-1 {
					err = unsent(err)
				}
			}
			out.buf.Release()
			out.written <- err
		case <-p.link.ctx.Done():
			return
		}
	}
}

func (p *process) read() {
	in := p.link.reader(p.stdout)
	defer in.Release()
	for {
		buf, err := in.Line()
		if _, tooLarge := errors.AsType[*wire.TooLargeError](err); tooLarge || errors.Is(err, budget.ErrFull) {
			p.link.failCalls(unreadable(err)) // there is no telling whose it was
		} else if err != nil {
			p.link.end(p.farewell())
			return
		} else {
			_ = p.link.receive(buf, nil) // what is not a message is a log line
		}
	}
}

// farewell says how the child went away.
func (p *process) farewell() error {
	detail := "the command closed its standard input or output"
	select {
	case <-p.exited:
		detail = fmt.Sprintf("the command ended with %v", p.cmd.ProcessState)
	case <-p.link.ctx.Done():
	case <-time.After(grace):
	}
	return &failure.Failure{
		Reason:     failure.Unreachable,
		Detail:     detail,
		Remedy:     "Its standard error may say why.",
		MayHaveRun: true,
	}
}

// close asks more and more firmly: end of input, then a signal to the whole
// process group, then a kill. Launchers such as npx leave workers otherwise.
func (p *process) close() {
	exits := func(within time.Duration) bool {
		select {
		case <-p.exited:
			return true
		case <-time.After(within):
			return false
		}
	}
	p.stdin.Close()
	if !exits(grace / 2) { // whoever is stopping this process may allow it only a second
		terminateGroup(p.cmd.Process)
		exits(grace)
	}
	killGroup(p.cmd.Process)
	<-p.exited
	p.stdout.Close()
}
