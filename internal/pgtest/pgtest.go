// Package pgtest runs a PostgreSQL server for a test, on loopback.
package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// SecretKey is one for MCP_GATEWAY_SECRET_KEY, without which no store opens on PostgreSQL.
const SecretKey = "dGhpcyBrZXkgaXMgZm9yIHRlc3RzIG9ubHkuLi4uLi4="

// A Server lasts until its test ends.
type Server struct {
	t         testing.TB
	bin, dir  string
	port      int
	process   *exec.Cmd
	databases atomic.Int64
}

// Start starts one. Without PostgreSQL it skips the test, or under CI fails it.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, bin: binaries()}
	if s.bin == "" && os.Getenv("CI") == "true" {
		t.Fatal("PostgreSQL is not installed")
	} else if s.bin == "" {
		t.Skip("this needs PostgreSQL's initdb and postgres")
	}
	var err error
	if s.dir, err = os.MkdirTemp("", "pgtest"); err != nil { // not t.TempDir, which another user cannot enter
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Stop()
		os.RemoveAll(s.dir)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	if out, err := s.command("initdb", "--username=gateway", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	s.Resume()
	return s
}

func binaries() string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // where Debian hides them
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	for _, path := range slices.Backward(found) {
		return filepath.Dir(path)
	}
	return ""
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), append([]string{"-D", s.dir}, args...)...)
	cmd.Dir = s.dir
	if err := confine(cmd, s.dir); err != nil {
		s.t.Fatal(err)
	}
	return cmd
}

// Resume starts a stopped server again, and waits until it answers.
func (s *Server) Resume() {
	s.t.Helper()
	s.process = s.command("postgres", "-h", "127.0.0.1", "-p", fmt.Sprint(s.port), "-k", "", "-c", "shared_buffers=32MB")
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	deadline := time.Now().Add(time.Minute)
	for err := s.exec("SELECT 1"); err != nil; err = s.exec("SELECT 1") {
		if time.Sleep(20 * time.Millisecond); time.Now().After(deadline) {
			s.t.Fatal(err)
		}
	}
}

// Stop ends the server as a crash would, with no checkpoint.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.command("pg_ctl", "stop", "--mode=immediate", "--no-wait").Run()
		_ = s.process.Wait()
		s.process = nil
	}
}

// Database creates an empty one, and returns its URL.
func (s *Server) Database() string {
	s.t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	if err := s.exec("CREATE DATABASE " + name); err != nil {
		s.t.Fatal(err)
	}
	return s.url(name)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://gateway@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *Server) exec(statement string) error {
	conn, err := pgx.Connect(s.t.Context(), s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(s.t.Context())
	_, err = conn.Exec(s.t.Context(), statement)
	return err
}
