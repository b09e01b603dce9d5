package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A file is a parsed config file, with what its name, place and shape say
// about how to read it.
type file struct {
	path  string
	root  *node
	files snapshot

	// ours is true of the gateway's YAML, in which every fault is an error. In
	// a client's file unknown keys are ignored and a bad entry fails alone.
	ours    bool
	dialect dialect
	// dir is where relative paths start and commands run.
	dir string
	// workspace is ${workspaceFolder}. A client's user-level file has none.
	workspace string

	inputs            map[string]string // the default of each VS Code input
	inputIDs          map[string]string // the input that each variable stands in for
	allowed, excluded map[string]bool   // Gemini CLI's lists of servers; nil if absent
}

func open(path string, files snapshot) (*file, error) {
	text, err := files.read(path)
	if err != nil {
		return nil, err
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, files: files, dir: filepath.Dir(abs), workspace: filepath.Dir(abs), inputIDs: map[string]string{}}
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case ext == ".toml":
		f.root, err = parseTOML(text)
		f.dialect = noVariables
	case ext == ".json" || ext == ".jsonc" || !isYAML(path) && strings.HasPrefix(strings.TrimSpace(text), "{"):
		f.root, err = parseJSON(text)
		f.dialect = jsonDialect(abs, f.root)
	default:
		f.root, err = parseYAML(text)
		f.ours, f.dialect = true, gatewayDialect
	}
	if err != nil {
		if at := strings.IndexRune(text, '\u00a0'); at >= 0 { // invisible, and common in text copied from a page
			err = fmt.Errorf("%w (line %d has a no-break space; retype it)", err, indexLines(text).at(at))
		}
		return nil, inFile(path, err)
	}
	if !f.ours {
		f.locate(abs)
		err = f.readClientSettings()
	}
	return f, err
}

func isYAML(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".yaml" || ext == ".yml"
}

func (f *file) errorAt(n *node, format string, args ...any) error {
	return inFile(f.path, errorAt(n.line, format, args...))
}

// locate finds the workspace of a client's file. A user-level file serves
// every workspace, and guessing one could hand a file server the user's home.
func (f *file) locate(abs string) {
	home, _ := os.UserHomeDir()
	parent, folder := filepath.Dir(f.dir), filepath.Base(f.dir)
	inClientFolder := slices.Contains([]string{".vscode", ".cursor", ".gemini", ".codex", ".claude", ".roo"}, folder)
	switch {
	case inClientFolder && parent != home:
		f.dir, f.workspace = parent, parent
	case inClientFolder, filepath.Base(abs) == ".claude.json",
		folder == "User", filepath.Base(parent) == "profiles", filepath.Base(parent) == ".codeium":
		f.workspace = ""
	}
}

// jsonDialect tells whose JSON file this is, as far as variables go.
func jsonDialect(abs string, root *node) dialect {
	name, folder := filepath.Base(abs), filepath.Base(filepath.Dir(abs))
	switch {
	case folder == ".gemini":
		return geminiDialect
	case root.get("mcpServers") == nil, folder == ".cursor",
		slices.Contains([]string{"claude_desktop_config.json", ".mcp.json", ".claude.json", "mcp_config.json"}, name):
		return bracesDialect
	case name == "settings.json", slices.ContainsFunc(root.get("mcpServers").items, func(server *node) bool {
		return server.get("httpUrl") != nil || server.get("trust") != nil
	}):
		return geminiDialect
	}
	return unknownDialect
}

// readClientSettings reads what a client says of its servers outside their
// entries.
func (f *file) readClientSettings() error {
	r := reader{file: f}
	mcp := f.root.get("mcp")
	f.allowed = r.set(cmp.Or(mcp.get("allowed"), f.root.get("allowMCPServers")))
	f.excluded = r.set(cmp.Or(mcp.get("excluded"), f.root.get("excludeMCPServers")))
	f.inputs = map[string]string{}
	if inputs := cmp.Or(f.root.get("inputs"), mcp.get("inputs")); inputs.is(list) {
		for _, input := range inputs.items {
			if id, value := input.get("id"), input.get("default"); id != nil && value != nil {
				f.inputs[id.text] = value.text
			}
		}
	}
	return r.err
}

// serverMembers returns the entries of every servers block in the file.
func (f *file) serverMembers() ([]*node, error) {
	blocks, expected := []*node{f.root.get("mcpServers")}, `"mcpServers"`
	if !f.ours {
		blocks = append(blocks, f.root.get("servers"), f.root.get("mcp").get("servers"), f.root.get("mcp.servers"), f.root.get("mcp_servers"))
		expected = `"mcpServers", "servers", "mcp.servers" or "mcp_servers"`
	}
	hasOtherKeys := f.ours && f.root.is(mapping) && len(f.root.items) > 0 // its servers may all be added ones
	if blocks = slices.DeleteFunc(blocks, func(n *node) bool { return n == nil }); len(blocks) == 0 && !hasOtherKeys {
		return nil, f.errorAt(f.root, "the file has no servers block; expected %s at its top level", expected)
	}
	r := reader{file: f}
	var members []*node
	for _, block := range blocks {
		members = append(members, r.members(block)...)
	}
	return members, r.err
}
