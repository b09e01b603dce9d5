package wire

import (
	"os"

	"golang.org/x/sys/unix"
)

// resizePipe ignores a refusal, which costs only speed.
func resizePipe(file *os.File, size int) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, size) })
	}
}
