//go:build !linux

package e2e

import "syscall"

// Descendants are tracked on Linux only.

func ownSession() *syscall.SysProcAttr { return nil }

func sessionMembers(int) []int { return nil }
