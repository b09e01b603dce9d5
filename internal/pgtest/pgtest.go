// Package pgtest runs a PostgreSQL server for a test, on loopback.
package pgtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// SecretKey is one for MCP_GATEWAY_SECRET_KEY, without which no store opens on PostgreSQL.
const SecretKey = "dGhpcyBrZXkgaXMgZm9yIHRlc3RzIG9ubHkuLi4uLi4="

// A Server is a PostgreSQL that a test may stop.
type Server struct {
	t testing.TB
	*instance
	process *exec.Cmd
}

// An instance is a data directory, and the port that it is served on.
type instance struct {
	bin, dir  string
	port      int
	databases atomic.Int64
}

// Start starts one until the test ends. Without PostgreSQL it skips the test, or under CI fails it.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, instance: create(t)}
	t.Cleanup(func() {
		s.Stop()
		os.RemoveAll(s.dir)
	})
	s.Resume()
	return s
}

func create(t testing.TB) *instance {
	t.Helper()
	s := &instance{bin: binaries()}
	if s.bin == "" && os.Getenv("CI") == "true" {
		t.Fatal("PostgreSQL is not installed")
	} else if s.bin == "" {
		t.Skip("this needs PostgreSQL's initdb and postgres")
	}
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest") //nolint:usetesting // another user cannot enter t.TempDir
	must(t, err)
	if out, err := s.command(t, "initdb", "--username=gateway", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func binaries() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // where Debian hides them
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if found == nil {
		return ""
	}
	return filepath.Dir(found[len(found)-1])
}

func (s *instance) command(t testing.TB, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), append([]string{"-D", s.dir}, args...)...)
	cmd.Dir = s.dir
	must(t, confine(cmd, s.dir))
	return cmd
}

func (s *instance) postgres(t testing.TB, args ...string) *exec.Cmd {
	return s.command(t, "postgres", append(args, "-h", "127.0.0.1", "-p", fmt.Sprint(s.port), "-k", "", "-c", "shared_buffers=32MB")...)
}

// Resume starts a stopped server again, and waits until it answers.
func (s *Server) Resume() {
	s.t.Helper()
	s.process = s.postgres(s.t)
	s.start(s.t, s.process)
}

func (s *instance) start(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	must(t, cmd.Start())
	deadline := time.Now().Add(time.Minute)
	for err := s.exec("SELECT 1"); err != nil; err = s.exec("SELECT 1") {
		time.Sleep(20 * time.Millisecond)
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// Stop ends the server as a crash would, with no checkpoint.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.command(s.t, "pg_ctl", "stop", "--mode=immediate", "--no-wait").Run()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Database creates an empty one, and returns its URL.
func (s *Server) Database() string {
	s.t.Helper()
	return s.url(s.database(s.t))
}

func (s *instance) database(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	must(t, s.exec("CREATE DATABASE "+name))
	return name
}

func (s *instance) url(database string) string {
	return fmt.Sprintf("postgres://gateway@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *instance) exec(statement string) error {
	ctx := context.Background() // a test's own has ended when it cleans up
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
