package cli_test

import (
	"os"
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
