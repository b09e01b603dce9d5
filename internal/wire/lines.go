package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
)

// A Reader splits a byte stream into lines or server-sent events.
type Reader struct {
	in    *bufio.Reader
	limit int
	tab   budget.Tab // pays for a message while it is read

	started bool // a byte order mark can no longer come
	afterCR bool // a line feed now would only complete a CRLF
	events  eventState
}

// How much a Reader reads at a time.
const readSize, idleReadSize = 32 << 10, 1 << 10

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, readSize) }}

// NewReader returns a Reader whose lines and events hold at most limit bytes.
func NewReader(r io.Reader, limit int) *Reader {
	in := readers.Get().(*bufio.Reader)
	in.Reset(r)
	return newReader(in, limit)
}

// NewIdleReader is NewReader for a stream that stays open and seldom speaks. It
// holds little memory, and is slower on a large message.
func NewIdleReader(r io.Reader, limit int) *Reader {
	return newReader(bufio.NewReaderSize(r, idleReadSize), limit)
}

func newReader(in *bufio.Reader, limit int) *Reader {
	return &Reader{in: in, limit: min(limit, math.MaxInt/2)} // so that adding to it is safe
}

// Charge has an account pay for each message from now on. One that it cannot pay
// for is treated as one that is too large, but the error is a budget.ErrFull.
func (r *Reader) Charge(a *budget.Account) { r.tab = a.Open() }

// Release gives the Reader's memory back. It may not be used afterwards.
func (r *Reader) Release() {
	r.tab.Close()
	if r.in.Size() == readSize {
		r.in.Reset(nil)
		readers.Put(r.in)
	}
}

// Line returns the next line without its line feed. It skips a line over the
// limit with a *TooLargeError, and can then be called again.
func (r *Reader) Line() (*Buffer, error) {
	r.skipMark()
	defer r.tab.Force(0)
	b := NewBuffer(0)
	err := r.appendLine(b, r.limit, false)
	if err == nil || errors.Is(err, io.EOF) && len(b.B) > 0 {
		return b, nil
	}
	b.Release()
	return nil, err
}

// StartsWithJSON skips blank space and reports whether an object or array
// follows, rather than events.
func (r *Reader) StartsWithJSON() (bool, error) {
	r.skipMark()
	for range r.limit {
		next, err := r.in.Peek(1)
		if err != nil {
			return false, err
		}
		if next[0] > ' ' {
			return next[0] == '{' || next[0] == '[', nil
		}
		_, _ = r.in.Discard(1)
	}
	return false, &TooLargeError{r.limit}
}

// Rest returns all that remains. Length is as for ReadAll.
func (r *Reader) Rest(length int64) (*Buffer, error) {
	defer r.tab.Force(0)
	return ReadAll(r.in, length, r.limit, &r.tab)
}

// skipMark drops a byte order mark at the start of the stream.
func (r *Reader) skipMark() {
	if r.started {
		return
	}
	r.started = true
	const mark = "\uFEFF"
	if first, _ := r.in.Peek(1); string(first) == mark[:1] {
		if all, _ := r.in.Peek(len(mark)); string(all) == mark {
			_, _ = r.in.Discard(len(mark))
		}
	}
}

// appendLine adds one line to b, which may grow to limit bytes. A carriage
// return ends a line only in an event stream.
func (r *Reader) appendLine(b *Buffer, limit int, events bool) error {
	var tooLarge error
	for {
		if _, err := r.in.Peek(1); err != nil {
			if tooLarge != nil {
				return tooLarge
			}
			return err
		}
		chunk, _ := r.in.Peek(r.in.Buffered())
		if r.afterCR {
			if r.afterCR = false; chunk[0] == '\n' {
				_, _ = r.in.Discard(1)
				continue
			}
		}
		text, _, ended := bytes.Cut(chunk, []byte("\n"))
		if events {
			text, _, r.afterCR = bytes.Cut(text, []byte("\r"))
			ended = ended || r.afterCR
		}
		switch size := len(b.B) + len(text); {
		case tooLarge != nil:
		case size > limit:
			tooLarge = &TooLargeError{r.limit}
		case size > cap(b.B):
			tooLarge = b.grow(min(max(size, 2*cap(b.B)), limit), &r.tab)
		}
		switch {
		case tooLarge == nil:
			b.B = append(b.B, text...)
		case events:
			return tooLarge // the stream may never end, and can be closed instead
		default:
			b.B = nil // the line may never end either
			r.tab.Force(0)
		}
		if ended {
			_, _ = r.in.Discard(len(text) + 1)
			return tooLarge
		}
		_, _ = r.in.Discard(len(text))
	}
}
