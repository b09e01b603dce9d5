package config_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

func FuzzLoad(f *testing.F) {
	for _, name := range samples {
		f.Add(read(f, filepath.Join("testdata", name)))
	}
	f.Add("mcpServers:\n  a: &a\n    command: sh\n    args: [-c, '$${A} ${B:-c} ${$}']\n  b: {<<: *a, timeout: 1s}\negress: {allow: [a]}\n")
	f.Add("[[a.b]]\nc = [1, {d.e = 2}]\n[mcp_servers.a]\ncommand = 'x'\nenv_vars = ['A']\n")
	dir := f.TempDir()
	located, name := regexp.MustCompile(`^:\d+: .`), regexp.MustCompile(`^[a-z0-9-]{1,24}$`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "File") || strings.Contains(text, "_file") {
			t.Skip("would read files that the test did not make")
		}
		for _, file := range []string{"c.yaml", "c.json", "c.toml"} {
			path := write(t, filepath.Join(dir, file), text)
			cfg, err := config.Source{Path: path}.Load()
			if err != nil {
				if !located.MatchString(strings.TrimPrefix(err.Error(), path)) {
					t.Errorf("%q has no file and line", err)
				}
				continue
			}
			for _, s := range cfg.Servers {
				if !name.MatchString(s.Name) || s.Problem == "" && !s.Disabled && (s.URL == "") == (s.Command == "") {
					t.Errorf("unusable server %+v", s)
				}
			}
		}
	})
}
