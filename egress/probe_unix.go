//go:build unix

package egress

import (
	"errors"
	"syscall"
)

const canProbe = true

// isQuiet reports, without waiting, whether a socket is open and has nothing to read.
func isQuiet(fd uintptr) bool {
	var scratch [1]byte
	_, err := syscall.Read(int(fd), scratch[:])
	return errors.Is(err, syscall.EAGAIN)
}
