//go:build !linux

package cli

func calmMonitor() {}
