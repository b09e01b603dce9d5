package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const maxName = 24

var (
	validName    = lazyRegexp(`^[a-z0-9-]{1,24}$`)
	accents      = lazyRegexp(`\pM+`)
	separators   = lazyRegexp(`[^a-z0-9]+`)
	otherLetters = lazyRegexp(`[^\PL[:ascii:]]`)
)

// serverName derives a server's name from its key in a file. A name that has
// lost letters ends in a hash of the key, which keeps it apart from others.
func serverName(key string) string {
	if validName().MatchString(key) {
		return key
	}
	plain := strings.ToLower(accents().ReplaceAllString(norm.NFKD.String(key), ""))
	name := strings.Trim(separators().ReplaceAllString(plain, "-"), "-")
	if validName().MatchString(name) && !otherLetters().MatchString(plain) {
		return name
	}
	sum := sha256.Sum256([]byte(norm.NFC.String(key)))
	hash := fmt.Sprintf("-%x", sum[:3])
	if name == "" {
		name = "server"
	}
	return strings.TrimRight(name[:min(len(name), maxName-len(hash))], "-") + hash
}

// CheckName checks the name of a workspace, toolset or added server.
func CheckName(name string) error {
	if !validName().MatchString(name) {
		return errors.New("it must be 1 to 24 of a-z, 0-9 and -")
	}
	return nil
}
