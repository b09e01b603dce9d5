package config_test

import (
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

var samples = []string{"claude_desktop_config.json", "vscode-mcp.json", "codex-config.toml"}

func TestSampleFilesLoad(t *testing.T) {
	t.Setenv("DOCS_TOKEN", "docs-token")
	t.Setenv("MCP_INPUT_BILLING_KEY", "billing-key")
	t.Setenv("TICKETS_TOKEN", "not this one")
	var got []config.Server
	for _, name := range samples {
		got = append(got, load(t, filepath.Join("testdata", name)).Servers...)
	}
	equal(t, got, []config.Server{
		{Name: "team-notes", Command: "npx", Args: []string{"-y", "@modelcontextprotocol/server-memory"}, Env: map[string]string{"MEMORY_FILE_PATH": "notes.jsonl"}},
		{Name: "tickets", URL: "https://tickets.example.com/sse", Header: http.Header{"Authorization": {"Bearer sample-token"}}},
		{Name: "billing", URL: "https://billing.example.com/mcp", Header: http.Header{"X-Api-Key": {"billing-key"}}},
		{Name: "local-search", Command: "search-mcp", Env: map[string]string{"PORT": "7001"}},
		{Name: "docs", URL: "https://docs.example.com/mcp", Header: http.Header{"Authorization": {"Bearer docs-token"}}, ExcludeTools: []string{"delete_page"}},
		{Name: "scratch", Command: "scratch-mcp", Disabled: true},
	}, ignoreDefaults)
}

func TestEachClientsShapeLoadsAndImports(t *testing.T) {
	t.Setenv("TOKEN", "from-env")
	const url = "https://a.example/mcp"
	remote := config.Server{Name: "a", URL: url, Header: http.Header{"K": {"from-env"}}}
	off := config.Server{Name: "a", Command: "x", Disabled: true}
	for _, c := range []struct {
		file, text string
		want       config.Server
	}{
		{".claude.json", `{"projects": {"/p": {"mcpServers": {"b": {}}}}, "mcpServers": {"a": {"type": "streamable-http", "url": "${BASE_UNSET:-https://a.example}/mcp", "headers": {"K": "${TOKEN}"}}}}`, remote},
		{"mcp_config.json", oneServer(`{"serverUrl": "` + url + `", "headers": {"K": "${env:TOKEN}"}}`), remote},
		{"mcp.json.txt", oneServer(`{"url": "`+url+`", "command": "", "args": [], "env": null, "headers": {"K": "${TOKEN}"}}`) + "// the end", remote},
		{".gemini/settings.json", oneServer(`{"httpUrl": "` + url + `", "url": "https://a.example/sse", "timeout": 5000, "headers": {"K": "$TOKEN"}}`), remote},
		{".gemini/settings.json", `{"mcp": {"allowed": ["b"]}, "mcpServers": {"a": {"command": "x"}}}`, off},
		{".gemini/settings.json", `{"mcp": {"allowed": ["A"], "excluded": ["A"]}, "mcpServers": {"A": {"command": "x"}}}`, off},
		{"settings.json", `{"mcp": {"inputs": [{"id": "k", "default": "from-env"}], "servers": {"a": {"url": "` + url + `", "headers": {"K": "${input:k}"}}}}}`, remote},
		{"settings.json", `{"mcp.servers": {"a": {"command": "x", "env": {"GONE": null}, "disabled": true}}}`, off},
		{"config.toml", "[[skills]]\na = 1\n[[skills]]\na = 2\n[mcp_servers.a]\nurl = '" + url + "'\n[mcp_servers.a.env_http_headers]\nK = 'TOKEN'\n[mcp_servers.a.tools.x]\nb = 1", remote},
		{
			"config.toml", `mcp_servers.a = {command = "x", args = ["${TOKEN}", 0x1F], env_vars = ["TOKEN", {name = "TOKEN"}], enabled_tools = []}`,
			config.Server{Name: "a", Command: "x", Args: []string{"${TOKEN}", "0x1F"}, Env: map[string]string{"TOKEN": "from-env"}, IncludeTools: []string{}},
		},
	} {
		t.Run(c.file, func(t *testing.T) {
			path := temp(t, c.file, c.text)
			got := only(t, path)
			equal(t, got, c.want, ignoreDefaults)
			equal(t, got.Timeout, 10*time.Minute)
			importsFaithfully(t, path)
		})
	}
}

func TestMCPRemoteIsReadAsItsURL(t *testing.T) {
	want := config.Server{
		Name: "a", URL: "https://a.example/mcp", Transport: "sse",
		Header: http.Header{"Authorization": {"Bearer abcd"}}, ExcludeTools: []string{"delete*"},
	}
	for _, launcher := range []string{
		`"npx", "args": ["-y", "mcp-remote@latest",`,
		`"cmd", "args": ["/c", "npx", "mcp-remote",`,
		`"C:\\Program Files\\nodejs\\npx.cmd", "args": ["-p", "mcp-remote@0.1.2", "mcp-remote",`,
		`"bunx", "args": ["mcp-remote",`,
		`"pnpm", "args": ["dlx", "mcp-remote",`,
		`"/usr/local/bin/mcp-remote", "args": [`,
	} {
		path := temp(t, "c.json", oneServer(`{"env": {"AUTH": "Bearer abcd"}, "command": `+launcher+
			`"https://a.example/mcp", "9696", "--header", "Authorization:${AUTH}", "--debug", "--ignore-tool", "delete*", "--transport=sse-only"]}`))
		equal(t, only(t, path), want, ignoreDefaults)
		importsFaithfully(t, path)
	}
	for _, args := range []string{`"other", "mcp-remote"`, `"@someone/mcp-remote"`, `"./mcp-remote-fork"`} {
		equal(t, only(t, temp(t, "c.json", oneServer(`{"command": "npx", "args": [`+args+`, "https://a.example"]}`))).Command, "npx")
	}
}

func TestCommandsAsPeopleTypeThem(t *testing.T) {
	for command, want := range map[string][]string{
		" npx ":              {"npx"},
		"npx -y  @a/server":  {"npx", "-y", "@a/server"},
		"/opt/My App/server": {"/opt/My App/server"},
		"echo 'left as is'":  {"echo 'left as is'"},
	} {
		path := temp(t, "c.json", oneServer(`{"command": "`+command+`"}`))
		s := only(t, path)
		equal(t, append([]string{s.Command}, s.Args...), want)
		importsFaithfully(t, path)
	}
}

func TestMalformedEntryOfAClientFailsAlone(t *testing.T) {
	for entry, want := range map[string]string{
		`{}`:                        `it needs a "url" or a "command"`,
		`"npx x"`:                   `"bad" must be a mapping`,
		`{"url": "ws://a.example"}`: `its URL must begin with http`,
		`{"command": "x", "excludeTools": "delete"}`:          `"excludeTools" must be a list`,
		`{"command": "x", "args": ["${command:pickFolder}"]}`: `${command:...} has a value only inside the client`,
		`{"command": "x", "args": ["${A:-${B}}"]}`:            `a variable's default cannot hold another`,
		`{"command": "npx", "args": ["mcp-remote"]}`:          `mcp-remote needs a URL`,
	} {
		path := temp(t, "c.json", "{\"mcpServers\": {\"good\": {\"command\": \"x\"},\n\"bad\": "+entry+"}}")
		servers := load(t, path).Servers
		contains(t, servers[0].Problem, path+":2: server bad: "+want)
		equal(t, servers[1].Problem, "")
	}
}

func TestWorkspaceComesFromTheFilesPlace(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	project := filepath.Join(home, "project")
	write(t, filepath.Join(project, ".env"), "A=1")
	text := oneServer(`{"command": "~/x", "envFile": ".env", "args": ["${workspaceFolder}", "${workspaceFolderBasename}", "${userHome}"]}`)
	for _, name := range []string{".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", "gateway.yaml"} {
		path := write(t, filepath.Join(project, name), text)
		s := only(t, path)
		equal(t, append(s.Args, s.Dir, s.Command, s.Env["A"]), []string{project, "project", home, project, home + "/x", "1"})
		equal(t, s.Secrets, nil)
		importsFaithfully(t, path)
	}
	for _, name := range []string{".cursor/mcp.json", ".claude.json", "Code/User/mcp.json"} {
		contains(t, only(t, write(t, filepath.Join(home, name), text)).Problem, "${workspaceFolder} has no value")
	}
}
