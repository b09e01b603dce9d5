package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/shlex"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

// inTheDocs returns the first group of each match in the README and the docs.
func inTheDocs(t *testing.T, pattern string) (found []string) {
	t.Helper()
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(content), -1) {
			found = append(found, match[1])
		}
	}
	if len(found) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return found
}

func TestTheDocsUseOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	examples := strings.Join(inTheDocs(t, "(?s)```(?:sh|console)\n(.*?)```"), "")
	for _, line := range regexp.MustCompile(`(?m)^(?:\S+ )?mcp-gateway (.+)`).FindAllStringSubmatch(examples, -1) {
		words, err := shlex.Split(line[1])
		if err != nil {
			t.Fatalf("%s: %v", line[0], err)
		}
		if code, _, stderr := run(t, append(words, "--help")...); code != 0 {
			t.Errorf("%s: %s", line[0], stderr)
		}
	}
}

func TestTheDocsClientConfigsLoadAndPointAtTheGateway(t *testing.T) {
	t.Parallel()
	for _, example := range inTheDocs(t, "(?s)```json\n(\\{\\s*\"mcpServers\".*?)```") {
		cfg, err := config.Source{Path: write(t, "mcp.json", example), Self: []string{"http://127.0.0.1:8080"}}.Load()
		if err != nil {
			t.Errorf("%v, in %s", err, example)
		} else if len(cfg.Servers) != 0 {
			t.Errorf("another server is in %s", example)
		}
	}
}

func TestNginxTakesTheDocsSettings(t *testing.T) {
	t.Parallel()
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		t.Skip("nginx is not installed")
	}
	for _, example := range inTheDocs(t, "(?s)```nginx\n(.*?)```") {
		dir := t.TempDir()
		if strings.HasPrefix(example, "location") {
			example = "server { listen unix:" + dir + "/s; " + example + "}"
		}
		for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
			example += kind + "_temp_path " + kind + ";"
		}
		file := write(t, "nginx.conf", "pid nginx.pid; error_log stderr; events {} http { access_log off; "+example+"}")
		// -t reads the file, and connects to nothing.
		if out, err := exec.CommandContext(t.Context(), nginx, "-t", "-e", "stderr", "-p", dir, "-c", file).CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
}
