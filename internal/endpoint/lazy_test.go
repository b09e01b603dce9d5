package endpoint

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

// lazyPair returns the two ends of a loopback connection.
func lazyPair(t *testing.T) (ours, theirs net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if theirs, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if ours, err = (&lobby{Listener: listener}).Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ours.Close(); theirs.Close() })
	return ours, theirs
}

func TestADeadlineEndsAReadWheneverItIsSet(t *testing.T) {
	for _, size := range []int{1, 100} {
		for _, after := range []time.Duration{0, time.Millisecond, 30 * time.Millisecond} {
			ours, theirs := lazyPair(t)
			p := make([]byte, size)
			time.AfterFunc(after, func() { _ = ours.SetDeadline(time.Unix(1, 0)) })
			if _, err := ours.Read(p); !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Fatalf("a read of %d, with a deadline after %v: %v", size, after, err)
			}
			_ = ours.SetReadDeadline(time.Now().Add(time.Millisecond))
			if _, err := ours.Read(p); !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Fatalf("a read of %d, with a deadline ahead: %v", size, err)
			}

			_ = ours.SetReadDeadline(time.Time{})
			_, _ = theirs.Write([]byte("x"))
			theirs.Close()
			if n, err := ours.Read(p); n != 1 || err != nil {
				t.Fatalf("a read of %d, without a deadline again: %d, %v", size, n, err)
			}
			if _, err := ours.Read(p); !errors.Is(err, io.EOF) {
				t.Fatalf("a read of %d, after the client has left: %v", size, err)
			}
		}
	}
}
