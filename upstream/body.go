package upstream

import (
	"bytes"
	"io"
	"sync"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func newBody(m *wire.Message) (io.ReadCloser, int64) {
	buf := m.Encode("", "")
	size := int64(len(buf.B))
	if size <= 8<<10 {
		// net/http knows this type, and writes it together with the headers.
		defer buf.Release()
		return io.NopCloser(bytes.NewReader(bytes.Clone(buf.B))), size
	}
	return &pooledBody{buf: buf, rest: buf.B}, size
}

// A pooledBody gives its buffer back when net/http closes it, which can be
// after the response has come, and during a Read.
type pooledBody struct {
	mu   sync.Mutex
	buf  *wire.Buffer
	rest []byte
}

func (b *pooledBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(p, b.rest)
	b.rest = b.rest[n:]
	return n, nil
}

// Len and WriteTo let egress send the rest without copying it.
func (b *pooledBody) Len() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.rest)
}

// WriteTo takes the buffer over, so that Close need not wait for a slow peer.
func (b *pooledBody) WriteTo(w io.Writer) (int64, error) {
	buf, rest := b.take()
	defer buf.Release()
	return bytes.NewReader(rest).WriteTo(w)
}

func (b *pooledBody) Close() error {
	buf, _ := b.take()
	buf.Release()
	return nil
}

func (b *pooledBody) take() (buf *wire.Buffer, rest []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	buf, rest = b.buf, b.rest
	b.buf, b.rest = nil, nil
	return buf, rest
}
