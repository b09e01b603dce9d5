package wire

import (
	"bytes"
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// carry sends size bytes through a new Pipe, and reports whether that widened it.
func carry(t *testing.T, size int) (p *Pipe, wide bool) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	p = NewPipe(w)
	t.Cleanup(func() { p.Close(); r.Close() })
	sent, got := bytes.Repeat([]byte("x"), size), make([]byte, size)
	go p.Write(sent) //nolint:errcheck // the reader would notice
	if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("%d bytes did not come through: %v", size, err)
	}
	room, err := unix.FcntlInt(r.Fd(), unix.F_GETPIPE_SZ, 0)
	if err != nil {
		t.Fatal(err)
	}
	return p, room == widePipe
}

func TestOnlyAFewPipesWithLargeMessagesWiden(t *testing.T) {
	if os.Getpagesize()*16 != narrowPipe {
		t.Skip("pipes start at another size")
	}
	if _, wide := carry(t, narrowPipe); wide {
		t.Error("a message that fits widened its pipe")
	}
	var last *Pipe
	for i := range maxWidePipes + 1 {
		p, wide := carry(t, narrowPipe+1)
		if wide != (i < maxWidePipes) {
			t.Fatalf("pipe %d: wide is %v", i, wide)
		} else if wide {
			last = p
		}
	}
	last.Close()
	if _, wide := carry(t, narrowPipe+1); !wide {
		t.Error("a closed pipe kept its place")
	}
}
