//go:build !linux

package upstream

import "syscall"

// endWithParent cannot be done here. An orphan sees only the end of its input.
func endWithParent(*syscall.SysProcAttr) {}
