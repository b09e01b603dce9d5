package endpoint

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const (
	// maxConcurrent bounds the requests in flight on one pipe.
	maxConcurrent = 1024
	// lastCallsWait is how long requests may go on once the input has ended,
	// as it does at once when they are piped in.
	lastCallsWait = 10 * time.Second
)

// A pipe is one client on standard input and output.
type pipe struct {
	*Endpoint
	ctx     context.Context
	client  gateway.Client // what its modern requests share
	session *session       // its legacy side; replaced by initialize
	calls   inFlight       // its modern requests
	slots   chan struct{}
	running sync.WaitGroup

	mu  sync.Mutex
	out io.Writer
}

// ServeStdio serves one client, of either era, until its input or ctx ends.
func (e *Endpoint) ServeStdio(ctx context.Context, guest gateway.Guest, in io.Reader, out io.Writer) error {
	if file, ok := in.(*os.File); ok {
		in = wire.NewPipe(file)
	}
	if file, ok := out.(*os.File); ok {
		out = wire.NewPipe(file)
	}
	interrupted := ctx.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &pipe{Endpoint: e, ctx: ctx, client: *e.newClient(guest, ""), out: out, slots: make(chan struct{}, maxConcurrent)}
	p.session = e.stateless(ctx, p.newClient(), wire.LatestLegacy)

	ended := make(chan error, 1)
	go func() { // a read cannot be interrupted, so this may outlast the call
		err := p.read(in)
		e.Drain()
		defer time.AfterFunc(lastCallsWait, cancel).Stop()
		p.running.Wait()
		ended <- err
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-ended:
		return err
	case <-interrupted:
	case <-time.After(time.Second): // for the errors of the last calls, if the client still reads
	}
	return nil
}

func (p *pipe) newClient() *gateway.Client {
	c := p.client
	return &c
}

func (p *pipe) read(in io.Reader) error {
	lines := wire.NewReader(in, int(p.maxSize.Load()))
	for {
		buf, err := lines.Line()
		switch _, tooLarge := errors.AsType[*wire.TooLargeError](err); {
		case tooLarge:
			p.refuse("", nil, wire.Errorf(wire.CodeInvalidRequest, "%v", err))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(bytes.TrimSpace(buf.B)) > 0:
			p.receive(buf)
		}
	}
}

func (p *pipe) receive(buf *wire.Buffer) {
	s := p.session
	if batch := wire.Batch(buf.B); batch != nil {
		p.spawn("", nil, func() {
			if err := checkBatch(s.version, batch); err != nil {
				p.refuse("", nil, err)
				return
			}
			s.serveBatch(batch, p, func(answers wire.Value) {
				if answers != nil {
					p.write(append(answers, '\n'))
				}
			})
		})
		return
	}
	m, invalid := wire.ParseStrict(buf.B)
	if invalid == nil && !m.IsRequest() {
		if s.receive(&m); m.Method == "notifications/cancelled" {
			p.calls.cancel(m.Params.Get("requestId"))
		}
		return
	}
	var x *exchange
	if invalid == nil {
		x, invalid = newExchange(&m, buf)
	}
	if invalid != nil {
		p.refuse(m.Method, m.ID, invalid)
		return
	}
	// A request is registered before the next line is read, which may cancel it.
	switch x.out = p; {
	case x.isModern():
		x.Client, x.lifetime = p.newClient(), p.ctx
		ctx, done := p.calls.begin(p.ctx, x.id)
		p.answer(ctx, done, x, p.serveModern)
	case x.Method == "initialize":
		p.initialize(x)
	default:
		ctx, done := s.calls.begin(s.ctx, x.id)
		p.answer(ctx, done, x, s.serve)
	}
}

func (p *pipe) answer(ctx context.Context, done func(), x *exchange, serve func(context.Context, *exchange) (gateway.Reply, error)) {
	started := p.spawn(x.Method, x.id, func() {
		reply, err := serve(ctx, x)
		cancelled := ctx.Err() != nil
		done() // first, since a client that has its response may use the ID again
		if m := response(x.id, reply, err); m != nil && !cancelled {
			p.send(m)
		} else if p.ctx.Err() != nil {
			p.send(&wire.Message{ID: x.id, Error: wire.Errorf(wire.CodeInternal, "the gateway stopped before the answer came; the request may have run")})
		}
		reply.Release()
		x.buf.Release()
	})
	if !started {
		done()
	}
}

// spawn serves a request in the background, or refuses it if too many are.
func (p *pipe) spawn(method string, id wire.Value, serve func()) bool {
	select {
	case p.slots <- struct{}{}:
		p.running.Add(1)
		p.workers.run(func() {
			defer p.running.Done()
			serve()
			<-p.slots
		})
		return true
	default:
		p.refuse(method, id, wire.Errorf(wire.CodeInternal, "more than %d requests are in flight; this one did not run", maxConcurrent))
		return false
	}
}

func (p *pipe) initialize(x *exchange) {
	state, invalid := handshake(x, "")
	if invalid != nil {
		p.refuse(x.Method, x.id, invalid)
		return
	}
	if !p.session.isStateless() {
		p.session.end()
	}
	reply := welcome(p.ctx, p.newClient(), state.Version)
	s := p.openSession(p.ctx, p.newClient(), state)
	p.session = s
	p.send(response(x.id, reply, nil))
	go s.outbox.drain(s.ctx, p, nil)
}

func (p *pipe) refuse(method string, id wire.Value, err *wire.Error) {
	p.client.RecordInvalid(method, err)
	p.send(&wire.Message{ID: id, Error: err})
}

func (p *pipe) send(m *wire.Message) bool {
	buf := m.Encode("", "\n")
	defer buf.Release()
	return p.write(buf.B)
}

func (p *pipe) write(line []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := p.out.Write(line)
	return err == nil
}
