package fleet

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// installWait bounds how long a server waits for another to install their package.
const installWait = time.Minute

// npxPackage returns the package that the server runs through npx, or "".
func (s *Server) npxPackage() string {
	i := slices.IndexFunc(s.config.Args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if i < 0 || strings.TrimSuffix(filepath.Base(s.config.Command), ".cmd") != "npx" {
		return ""
	}
	return s.config.Args[i]
}

// installer returns a server that is starting from the same npm package, or
// nil. Two that install it at once corrupt npx's cache, and then neither starts.
func (s *Server) installer() *Server {
	if name := s.npxPackage(); name != "" {
		for _, other := range s.fleet.members(s.fleet.starting) {
			if other.npxPackage() == name {
				return other
			}
		}
	}
	return nil
}
