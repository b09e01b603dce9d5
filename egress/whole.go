package egress

import (
	"io"
	"net"
)

// A wholeWriter is a connection that takes a request's body in one write if
// that is in memory. An http.Transport would copy it, and make a system call
// for each 32 KiB.
type wholeWriter struct{ *net.TCPConn }

// ReadFrom is how a Transport hands over a body of known length.
func (c wholeWriter) ReadFrom(r io.Reader) (int64, error) {
	type inMemory interface {
		io.WriterTo
		Len() int
	}
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(inMemory); ok && int64(body.Len()) == limited.N {
			n, err := body.WriteTo(c.TCPConn)
			limited.N -= n
			return n, err
		}
	}
	return c.TCPConn.ReadFrom(r)
}
