// Package snippet writes what connects an MCP client to the gateway.
package snippet

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Placeholder stands where a person is to put their key.
const Placeholder = "YOUR_KEY"

// A Client is a program that people connect.
type Client struct {
	ID, Name string
	// Where says what to do with the snippet.
	Where string
	// SignIn says how to sign in afterwards, if the snippet holds no key.
	SignIn string
	write  func(url, authorization string) string
}

// Clients are those that have a snippet.
var Clients = []Client{
	{"claude-code", "Claude Code", "Run this in a terminal.",
		"Then type `/mcp` in Claude Code to sign in.", command("claude mcp add --transport http --scope user gateway")},
	{"claude-desktop", "Claude Desktop", "Add this to claude_desktop_config.json, under Settings, Developer. It needs Node.",
		"Restart Claude Desktop, and a browser opens for you to sign in.", claudeDesktop},
	{"cursor", "Cursor", "Add this to ~/.cursor/mcp.json.",
		"Then sign in from Cursor's MCP settings. An older Cursor needs `sign_in.redirect_schemes` in the gateway's config.", file("mcpServers", "")},
	{"vscode", "VS Code", "Add this to the file that the command “MCP: Open User Configuration” opens.",
		"A browser opens for you to sign in when VS Code first connects.", file("servers", "http")},
	{"codex", "Codex", "Add this to ~/.codex/config.toml.",
		"Then run `codex mcp login gateway` to sign in.", codex},
	{"gemini", "Gemini CLI", "Run this in a terminal.",
		"Then type `/mcp auth gateway` in Gemini CLI to sign in.", command("gemini mcp add --transport http --scope user gateway")},
}

// Find returns the client with an ID.
func Find(id string) (Client, bool) {
	if i := slices.IndexFunc(Clients, func(c Client) bool { return c.ID == id }); i >= 0 {
		return Clients[i], true
	}
	return Client{}, false
}

// Snippet returns the text for an endpoint. With no key, the client signs in by OAuth if it must.
func (c Client) Snippet(url, key string) string { return c.write(url, bearer(key)) }

// Generic returns the JSON that most clients take.
func Generic(url, key string) string { return file("mcpServers", "http")(url, bearer(key)) }

func bearer(key string) string {
	if key == "" {
		return ""
	}
	return "Bearer " + key
}

type entry struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

func (e entry) under(root string) string {
	encoded, _ := json.MarshalIndent(map[string]map[string]entry{root: {"gateway": e}}, "", "  ") // of strings
	return string(encoded)
}

func file(root, kind string) func(url, authorization string) string {
	return func(url, authorization string) string {
		e := entry{Type: kind, URL: url}
		if authorization != "" {
			e.Headers = map[string]string{"Authorization": authorization}
		}
		return e.under(root)
	}
}

func command(start string) func(url, authorization string) string {
	return func(url, authorization string) string {
		if authorization == "" {
			return start + " " + quote(url)
		}
		return start + " " + quote(url) + " --header " + quote("Authorization: "+authorization)
	}
}

// quote prefers double quotes, which are the only ones that cmd.exe knows. A word
// that some shell would expand in them is quoted for POSIX shells.
func quote(word string) string {
	if !strings.ContainsAny(word, "\"$`\\!") {
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// remoteTrusts matches the URLs that mcp-remote takes without --allow-http.
var remoteTrusts = regexp.MustCompile(`^(https://|http://(localhost|127\.0\.0\.1)[:/])`)

// claudeDesktop's file takes only commands. The key goes in a variable, since
// on Windows an argument cannot hold a space.
func claudeDesktop(url, authorization string) string {
	e := entry{Command: "npx", Args: []string{"-y", "mcp-remote", url}}
	if !remoteTrusts.MatchString(url) {
		e.Args = append(e.Args, "--allow-http")
	}
	if authorization != "" {
		e.Args, e.Env = append(e.Args, "--header", "Authorization:${GATEWAY_AUTH}"), map[string]string{"GATEWAY_AUTH": authorization}
	}
	return e.under("mcpServers")
}

func codex(url, authorization string) string {
	text := fmt.Sprintf("[mcp_servers.gateway]\nurl = %q", url)
	if authorization == "" {
		return text
	}
	return text + fmt.Sprintf("\nhttp_headers = { Authorization = %q }", authorization)
}
