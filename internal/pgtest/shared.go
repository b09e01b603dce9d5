package pgtest

import (
	"os"
	"os/exec"
	"sync"
	"testing"
)

var shared struct {
	sync.Mutex
	*instance
	lifeline *os.File // which closes when this process ends, however it does
}

// The shell outlives the tests, to stop the server and remove its directory.
const supervise = `trap '' INT QUIT; "$@" & read _; kill -QUIT $!; wait; rm -rf "$PWD"`

// Database returns the URL of an empty database that lasts until the test ends.
// It is on the one server that all tests of this process share, which never syncs.
func Database(t testing.TB) string {
	t.Helper()
	s := sharedServer(t)
	name := s.database(t)
	t.Cleanup(func() { must(t, s.exec("DROP DATABASE "+name+" WITH (FORCE)")) })
	return s.url(name)
}

func sharedServer(t testing.TB) *instance {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.instance != nil {
		return shared.instance
	}
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip(err)
	}
	s := create(t)
	cmd := s.postgres(t, "-c", "fsync=off", "-c", "max_connections=300")
	cmd.Path, cmd.Args = shell, append([]string{"sh", "-c", supervise, "sh"}, cmd.Args...)
	cmd.Stdin, shared.lifeline, err = os.Pipe()
	must(t, err)
	s.start(t, cmd)
	shared.instance = s
	return s
}
