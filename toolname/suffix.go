package toolname

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
)

// People store names in rules and allow lists, so nothing here may ever change.
const (
	marker    = "_-" // no naming convention puts these two together
	alphabet  = "abcdefghijklmnopqrstuvwxyz234567"
	hashLen   = 10 // 50 bits
	suffixLen = len(marker) + hashLen
)

var encoding = base32.NewEncoding(alphabet)

// suffix returns the end of a hashed name. The server's length is hashed too,
// so that no two pairs have the same input.
func suffix(server, tool string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s%s", len(server), server, tool))
	return marker + encoding.EncodeToString(sum[:])[:hashLen]
}

// looksHashed reports whether name ends in what could be a suffix.
func looksHashed(name string) bool {
	if len(name) < suffixLen {
		return false
	}
	hash, marked := strings.CutPrefix(name[len(name)-suffixLen:], marker)
	return marked && strings.Trim(hash, alphabet) == ""
}
