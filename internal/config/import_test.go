package config_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

func mustImport(t testing.TB, from, into string) config.ImportReport {
	t.Helper()
	report, err := config.Import(config.Source{Path: from, Self: []string{"http://127.0.0.1:8080"}}, into)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// importsFaithfully checks that an imported file loads as its source does, and
// that a second import changes nothing. It returns what was written.
func importsFaithfully(t *testing.T, from string) string {
	t.Helper()
	source, into := read(t, from), filepath.Join(t.TempDir(), "new", "config.yaml")
	first := mustImport(t, from, into)
	if first.Skipped != nil {
		t.Fatal(first.Skipped)
	}
	written := read(t, into)
	equal(t, load(t, into).Servers, load(t, from).Servers)
	equal(t, mustImport(t, from, into), config.ImportReport{Present: first.Added, Variables: first.Variables})
	equal(t, read(t, into), written)
	equal(t, read(t, from), source)
	return written
}

func TestImportCopiesNothingFromTheEnvironment(t *testing.T) {
	t.Setenv("DOCS_TOKEN", "SECRET")
	t.Setenv("MCP_INPUT_BILLING_KEY", "SECRET")
	for _, name := range samples {
		if written := importsFaithfully(t, filepath.Join("testdata", name)); strings.Contains(written, "SECRET") {
			t.Errorf("%s was written as:\n%s", name, written)
		}
	}
}

func TestImportKeepsAwkwardValues(t *testing.T) {
	importsFaithfully(t, temp(t, "c.json", `{"servers": {"007": {"command": "x", "timeout": "90s", "shared": true,
		"args": ["", " a ", "a: b", "# c", "line\n\n", "~", "null", "\t\n x", "\u2028", "$A", "a,b"],
		"env": {"EMPTY": "", "LINES": " a\nb\n\n", "TABBED": "\ta\nb", "null": "no"}}}}`))
}

func TestImportKeepsWhatIsThere(t *testing.T) {
	from := temp(t, "c.json", oneServer(`{"url": "https://a.example"}`))
	const added = "  a:\n    url: https://a.example\n"
	for before, want := range map[string]string{
		"# only a comment":                     "# only a comment\nmcpServers:\n" + added,
		"egress:\n  allow: [db.corp]\n":        "egress:\n  allow: [db.corp]\nmcpServers:\n" + added,
		"mcpServers: {} # none: ~\nlimits: {}": "mcpServers: # none: ~\n" + added + "limits: {}\n",
		"mcpServers:\r\n":                      strings.ReplaceAll("mcpServers:\n"+added, "\n", "\r\n"),
		"# top\n\nmcpServers:\n    b:   {command: x} # mine\n\n# next\nlimits: {}\n": "# top\n\nmcpServers:\n    b:   {command: x} # mine\n" +
			"    a:\n      url: https://a.example\n\n# next\nlimits: {}\n",
		"# top\nmcpServers: {b: {command: x}}\n": "# top\nmcpServers:\n  b: {command: x}\n" + added,
		"{limits: {}}":                           "limits: {}\nmcpServers:\n" + added,
	} {
		into := temp(t, "config.yaml", before)
		mustImport(t, from, into)
		equal(t, read(t, into), want)
	}
}

func TestImportReportsWhatItLeavesOut(t *testing.T) {
	t.Setenv("RELATIVE", "sub")
	into := temp(t, "config.yaml", "mcpServers:\n  Taken: {url: https://mine.example}\n")
	report := mustImport(t, temp(t, "c.json", `{"mcpServers": {
		"gateway": {"url": "http://localhost:8080/mcp"},
		"taken": {"url": "https://theirs.example"},
		"broken": {},
		"moved": {"command": "x", "cwd": "${RELATIVE}"},
		"new": {"url": "https://a.example", "headers": {"A": "${NOT_SET}"}}}}`), into)
	equal(t, report.Added, []string{"new"})
	equal(t, report.Variables, []string{"NOT_SET"})
	equal(t, len(report.Skipped), 4)
	for i, want := range []string{"points at this gateway", "a different server of that name", "c.json:4", "would not mean the same"} {
		contains(t, report.Skipped[i], want)
	}
	cfg := load(t, into)
	equal(t, names(cfg), []string{"new", "taken"})
	equal(t, cfg.Servers[1].URL, "https://mine.example")
}

func TestImportRefusesAndLosesNothing(t *testing.T) {
	from := temp(t, "source.yaml", oneServer(`{"command": "x"}`))
	for into, want := range map[string]string{
		from:                                    "into itself",
		temp(t, "mcp.json", "{}"):               "is YAML",
		temp(t, "config.yaml", "mcpServers: ["): "not valid YAML",
		temp(t, "compose.yaml", "services: {}"): `unknown key "services"`,
	} {
		before := read(t, into)
		_, err := config.Import(config.Source{Path: from}, into)
		if err == nil {
			t.Fatalf("imported into %s", into)
		}
		contains(t, err.Error(), want)
		equal(t, read(t, into), before)
	}
}

func TestImportWritesPrivatelyThroughALink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix file modes")
	}
	dir := t.TempDir()
	link := filepath.Join(dir, "config.yaml")
	equal(t, os.Symlink("dotfiles/gateway", link), nil)
	for _, name := range samples {
		mustImport(t, filepath.Join("testdata", name), link)
	}
	equal(t, len(load(t, link).Servers), 6)
	entries, _ := os.ReadDir(filepath.Join(dir, "dotfiles"))
	equal(t, len(entries), 1)
	info, _ := entries[0].Info()
	equal(t, info.Mode(), 0o600)
}
