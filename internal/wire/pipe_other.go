//go:build !linux

package wire

import "os"

func resizePipe(*os.File, int) {}
