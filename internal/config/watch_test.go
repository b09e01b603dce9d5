package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

// watch starts Watch, and returns a function that waits for it to settle and
// gives the calls since the last time: the first server's command, or "error".
func watch(t *testing.T, path string) func() string {
	var mu sync.Mutex
	var calls []string
	go config.Source{Path: path}.Watch(t.Context(), func(cfg *config.Config, err error) {
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			calls = append(calls, "error")
		} else {
			calls = append(calls, cfg.Servers[0].Command)
		}
	})
	time.Sleep(time.Millisecond) // so that no edit coincides with a poll
	return func() string {
		time.Sleep(5 * time.Second)
		mu.Lock()
		defer mu.Unlock()
		got := strings.Join(calls, " ")
		calls = nil
		return got
	}
}

func running(command string) string {
	return "mcpServers:\n  a:\n    envFile: .env\n    command: " + command + "\n"
}

func TestWatchAppliesEachChangeOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		path, env := filepath.Join(dir, "c.yaml"), write(t, filepath.Join(dir, ".env"), "V=from-env")
		settle := watch(t, path)
		step := func(want string, err error) {
			t.Helper()
			equal(t, err, nil)
			equal(t, settle(), want)
		}
		save := func(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }

		step("", nil)
		step("one", save(path, running("one")))
		step("", save(path, running("one")))
		step("two", os.Rename(write(t, path+"~", running("two")), path))
		step("error", save(path, "mcpServers: ["))
		step("error", save(path, ""))
		step("error", os.Remove(path))
		step("three", os.Symlink(write(t, filepath.Join(dir, "linked"), running("three")), path))
		step("from-env", save(path, running("${V}")))
		step("rotated", save(env, "V=rotated"))
	})
}

func TestWatchPassesOverASaveInProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := temp(t, "c.yaml", "mcpServers: {a: {command: old}}")
		settle := watch(t, path)
		equal(t, settle(), "old") // an edit made since Load would show here
		for _, text := range []string{"", "mcpServers:\n", "mcpServers:\n  a:\n    command: ne", "mcpServers:\n  a:\n    command: new"} {
			write(t, path, text)
			time.Sleep(450 * time.Millisecond)
		}
		equal(t, settle(), "new")
	})
}
