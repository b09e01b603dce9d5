package endpoint

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// giveUpOnStalls has the kernel drop a connection whose peer has taken nothing
// for five minutes. That covers the writes which have no deadline, at no cost
// to each. Keep-alive probes are given the same time.
func giveUpOnStalls(c *net.TCPConn) {
	const patience = 5 * time.Minute
	if raw, err := c.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(patience.Milliseconds()))
		})
	}
}
