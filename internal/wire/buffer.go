package wire

import (
	"fmt"
	"io"
	"math/bits"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
)

// DefaultMaxSize is the usual limit on one message, in bytes.
const DefaultMaxSize = 64 << 20

// A TooLargeError reports a message over the size limit.
type TooLargeError struct{ Limit int }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d bytes", e.Limit)
}

// A Buffer is reusable memory for one message. Allocating it afresh would be
// most of the cost of forwarding a large one.
type Buffer struct{ B []byte }

// Buffers come in sizes from 1 KiB to 16 MiB, four to each doubling, so that at
// most a fifth of one is wasted. Larger ones are not kept.
var pools [4*(24-10) + 1]sync.Pool

func classSize(class int) int { return (4 + class%4) << (8 + class/4) }

// classOf returns the largest class whose size is at most size, which is at least 1 KiB.
func classOf(size int) int {
	doublings := bits.Len(uint(size)) - 11
	return 4*doublings + size>>(8+doublings) - 4
}

// NewBuffer returns an empty buffer with room for size bytes.
func NewBuffer(size int) *Buffer {
	class := 0
	if size > classSize(0) {
		class = classOf(size-1) + 1
	}
	if class >= len(pools) {
		return &Buffer{make([]byte, 0, size)}
	}
	if b, ok := pools[class].Get().(*Buffer); ok {
		return b
	}
	return &Buffer{make([]byte, 0, classSize(class))}
}

// Release gives the memory back. Nothing parsed from it may be used
// afterwards. Releasing is optional, and a nil buffer is ignored.
func (b *Buffer) Release() {
	if b != nil && cap(b.B) >= classSize(0) && classOf(cap(b.B)) < len(pools) {
		b.B = b.B[:0]
		pools[classOf(cap(b.B))].Put(b)
	}
}

// grow makes room for size bytes in all, if the tab can pay for them.
func (b *Buffer) grow(size int, tab *budget.Tab) error {
	if err := tab.Set(budget.Message(size)); err != nil {
		return err
	}
	other := NewBuffer(size)
	b.B, other.B = append(other.B, b.B...), b.B
	other.Release()
	return nil
}

// ReadAll reads r to its end, up to limit bytes. Length is the length that the
// peer announced, or -1. It leaves the price of the message on the tab.
func ReadAll(r io.Reader, length int64, limit int, tab *budget.Tab) (*Buffer, error) {
	if length > int64(limit) {
		return nil, &TooLargeError{limit}
	}
	// An announcement alone earns at most 1 MiB.
	size := int(min(length+1, 1<<20))
	if err := tab.Set(budget.Message(size)); err != nil {
		return nil, err
	}
	for b := NewBuffer(size); ; {
		if len(b.B) == cap(b.B) { // and each step, at most four times what has come
			if size = 2 * len(b.B); length >= int64(len(b.B)) {
				size = min(int(length)+1, 4*len(b.B))
			}
			if err := b.grow(min(size-1, limit)+1, tab); err != nil {
				b.Release()
				return nil, err
			}
		}
		n, err := r.Read(b.B[len(b.B):cap(b.B)])
		b.B = b.B[:len(b.B)+n]
		if len(b.B) > limit {
			err = &TooLargeError{limit}
		}
		if err == io.EOF {
			return b, nil
		} else if err != nil {
			b.Release()
			return nil, err
		}
	}
}
