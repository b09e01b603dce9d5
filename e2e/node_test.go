package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

const (
	serverEverything = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"
	suite            = "node_modules/@modelcontextprotocol/conformance"
	axeCore          = "node_modules/axe-core/axe.min.js"
)

// lacks skips a test for want of a program, or fails it in CI.
func lacks(t *testing.T, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

func needNode(t *testing.T) {
	t.Helper()
	version, _ := exec.Command("node", "--version").Output()
	var major int
	if _, err := fmt.Sscanf(string(version), "v%d.", &major); err != nil || major < 22 {
		lacks(t, "this test needs Node 22 or newer on PATH, and found %q: install it, then run `npm ci` in e2e/", version)
	}
	for _, path := range []string{serverEverything, suite, axeCore, "node_modules/@modelcontextprotocol/client", "node_modules/oidc-provider"} {
		if _, err := os.Stat(path); err != nil {
			lacks(t, "this test needs npm packages: run `npm ci` in e2e/ (%v)", err)
		}
	}
	// The test cache notices changes only in files that this process has looked at.
	scripts, _ := filepath.Glob("typescript/*.js")
	for _, path := range append(scripts, "loopback.js", "package-lock.json") {
		if _, err := os.Stat(path); err != nil {
			t.Fatal(err)
		}
	}
}

func node(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	return start(t, env, "node", append([]string{"--import", "./loopback.js"}, args...)...)
}

var passedCount = regexp.MustCompile(`(?m)^ℹ pass ([1-9]\d*)$`)

// runScript runs a file of Node tests.
func runScript(t *testing.T, path string, env ...string) {
	t.Helper()
	checkScript(t, path, startScript(t, path, env...))
}

func startScript(t *testing.T, path string, env ...string) *process {
	t.Helper()
	return node(t, append(env, "FORCE_COLOR=0"), "--test-reporter=spec", path)
}

// checkScript waits for a file of Node tests to pass.
func checkScript(t *testing.T, path string, p *process) {
	t.Helper()
	if err := p.wait(); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	passed := passedCount.FindStringSubmatch(p.output.String())
	if passed == nil {
		t.Fatalf("%s ran no test", path)
	}
	t.Logf("%s tests of %s passed", passed[1], path)
}
