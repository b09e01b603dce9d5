//go:build !unix

package egress

// Without a read that does not wait, every request goes to the Transport.
const canProbe = false

func isQuiet(uintptr) bool { return false }
