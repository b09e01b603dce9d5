//go:build !linux

package endpoint

import "net"

func giveUpOnStalls(*net.TCPConn) {}
