package wire

import "time"

// WriteDeadline is when a client must have taken a message of that size: in 30
// seconds, and one more for each 256 KiB.
func WriteDeadline(size int) time.Time {
	return time.Now().Add(30*time.Second + time.Duration(size>>18)*time.Second)
}
