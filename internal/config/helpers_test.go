package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// temp writes a file into a new directory.
func temp(t testing.TB, name, text string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), name), text)
}

func load(t testing.TB, path string) *config.Config {
	t.Helper()
	cfg, err := config.Source{Path: path}.Load()
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// only loads a file that has one server.
func only(t testing.TB, path string) config.Server {
	t.Helper()
	servers := load(t, path).Servers
	if len(servers) != 1 {
		t.Fatalf("got %d servers, want 1", len(servers))
	}
	return servers[0]
}

// oneServer wraps a JSON entry, which is YAML too, in a file.
func oneServer(entry string) string { return `{"mcpServers": {"a": ` + entry + `}}` }

func equal[T any](t testing.TB, got, want T, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, opts...); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}
}

var ignoreDefaults = cmpopts.IgnoreFields(config.Server{}, "Dir", "Timeout", "StartTimeout", "Secrets", "Credentials", "AcceptChanges")

func names(cfg *config.Config) (names []string) {
	for _, s := range cfg.Servers {
		names = append(names, s.Name)
	}
	return names
}
