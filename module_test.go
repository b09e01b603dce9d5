package mcpgateway_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/zip"
)

const modulePath = "github.com/mcpgateway/mcp-gateway"

// published returns a directory with what the go command would download of this module.
func published(t *testing.T) string {
	t.Helper()
	if _, err := os.Stat(".git"); err != nil {
		t.Skip("this needs a git checkout")
	}
	var files []zip.File
	for name := range strings.SplitSeq(output(t, ".", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00") {
		if _, err := os.Lstat(name); err == nil {
			files = append(files, diskFile(name))
		}
	}
	checked, err := zip.CheckFiles(files)
	if err != nil {
		t.Fatalf("the module cannot be downloaded: %v", err)
	}
	dir, size := t.TempDir(), 0
	for _, name := range checked.Valid {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		size += len(content)
		write(t, filepath.Join(dir, name), content)
	}
	if size > 10<<20 {
		t.Errorf("every importer would download %d MiB", size>>20)
	}
	return dir
}

func TestTheCommandInstallsFromTheModuleAlone(t *testing.T) {
	t.Parallel()
	dir := published(t)
	content, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	mod, err := modfile.Parse("go.mod", content, nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(mod.Replace)+len(mod.Exclude) > 0 {
		t.Error("`go install PATH@VERSION` refuses a go.mod with replace or exclude")
	}
	// This fails if a package or an embedded file was left out.
	if cgo := output(t, dir, "go", "list", "-deps", "-f", "{{if and .Module .CgoFiles}}{{.ImportPath}}{{end}}", "./cmd/mcp-gateway"); cgo != "" {
		t.Errorf("these need a C compiler:\n%s", cgo)
	}
}

func TestImportersCompileNoneOfTheGatewaysOwnDependencies(t *testing.T) {
	t.Parallel()
	dir := published(t)
	modules := func(packages ...string) []string {
		args := append([]string{"list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}"}, packages...)
		return slices.Compact(slices.Sorted(strings.FieldsSeq(output(t, dir, "go", args...))))
	}
	// Whoever uses MCP in Go has the SDK already.
	allowed := append(modules("github.com/modelcontextprotocol/go-sdk/mcp"),
		modulePath, "github.com/go-json-experiment/json", "golang.org/x/net", "golang.org/x/text")
	for _, module := range modules("./egress", "./failure", "./toolname", "./upstream") {
		if !slices.Contains(allowed, module) {
			t.Errorf("the public packages bring in %s", module)
		}
	}
}

func output(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=-mod=readonly", "CGO_ENABLED=1")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

type diskFile string

func (f diskFile) Path() string                 { return string(f) }
func (f diskFile) Lstat() (os.FileInfo, error)  { return os.Lstat(string(f)) }
func (f diskFile) Open() (io.ReadCloser, error) { return os.Open(string(f)) }
