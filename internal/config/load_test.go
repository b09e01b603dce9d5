package config_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

func TestYAMLKeepsSpellingsAndAppliesDefaults(t *testing.T) {
	path := temp(t, "config.yaml", `
mcpServers:
  b: &base
    command: go
    args: [007, 1.10, no, 0x1F, "", null, 2001-01-01]
    env: {PORT: 007, "ON": yes}
  c:
    <<: *base
    args: []
    cwd: sub
    shared: yes
    roots: true
    timeout: 90 s
    start_timeout: 1m30s
    autoApprove: [x]
  a: {url: " https://a.example/mcp ", type: sse}
`)
	dir, env := filepath.Dir(path), map[string]string{"PORT": "007", "ON": "yes"}
	equal(t, load(t, path).Servers, []config.Server{
		{Name: "a", URL: "https://a.example/mcp", Transport: "sse", Timeout: 10 * time.Minute, StartTimeout: 30 * time.Second},
		{
			Name: "b", Command: "go", Args: []string{"007", "1.10", "no", "0x1F", "", "null", "2001-01-01"}, Env: env,
			Dir: dir, Timeout: 10 * time.Minute, StartTimeout: 3 * time.Minute, AcceptChanges: true,
		},
		{Name: "c", Command: "go", Env: env, Dir: filepath.Join(dir, "sub"), Shared: true, Roots: true, Timeout: 90 * time.Second, StartTimeout: 90 * time.Second, AcceptChanges: true},
	})
}

func TestErrorsGiveLineAndCauseButNoSecret(t *testing.T) {
	const server = "mcpServers:\n  a:\n    url: https://a.example\n"
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for _, c := range []struct{ ext, text, want string }{
		{"yaml", "", `1: the file has no servers block; expected "mcpServers"`},
		{"yaml", "servers: {}", `1: unknown key "servers"; did you mean "mcpServers"?`},
		{"yaml", "mcpServers: [a]", `1: "mcpServers" must be a mapping`},
		{"yaml", server + "    haeders: {}", `4: server a: unknown key "haeders"; did you mean "headers"?`},
		{"yaml", server + "    url: https://b.example", `4: "url" is given twice, first on line 3`},
		{"yaml", server + "  A: {command: x}", `4: this server and the one on line 2 would both be named "a"`},
		{"yaml", server + "    timeout: 30000", `4: server a: "timeout" needs a unit`},
		{"yaml", server + "    timeout: -1s", `4: server a: "timeout" must be a length of time`},
		{"yaml", server + "    disabled: SECRET", `4: server a: "disabled" must be true or false`},
		{"yaml", server + "    command: x", `2: server a: it has both`},
		{"yaml", server + "    args: [x]", `4: server a: "args" applies only to a server that has a command`},
		{"yaml", server + "    type: ws", `4: server a: "type" must be`},
		{"yaml", server + "    includeTools: x", `4: server a: "includeTools" must be a list`},
		{"yaml", server + "    headers: {Authorization Bearer SECRET}", `4: server a: a header's name is not valid`},
		{"yaml", server + "    headers: {A: \"SECRET\\nB: c\"}", `4: server a: the header "A" holds a line break`},
		{"yaml", server + "    headers: {a: x, A: SECRET}", `4: server a: the header "A" is given twice`},
		{"yaml", server + "    headers:\n      A: *SECRET\n", `5: not valid YAML: an alias names no anchor`},
		{"yaml", server + "    headers:\n      A: !SECRET\n", `5: YAML tags are not supported`},
		{"yaml", server + "    headers:\n      A: &SECRET\n", `5: server a: a header has no value`},
		{"yaml", server + "    headers:\n      A: ${SECRET\n", `5: server a: a ${ starts no variable`},
		{"yaml", server + "    env: {TOKEN=SECRET}", `4: server a: a name in "env" is not valid`},
		{"yaml", server + "    bearer_token_env_var: sk-SECRET", `4: server a: expected the name of an environment variable`},
		{"yaml", server + "  b:\n    command: x\n   args: [SECRET]\n  c: {}\n", `6: not valid YAML`},
		{"yaml", server + "    type: \"SECRET\n  b: {}\n", `4: not valid YAML`},
		{"yaml", server + "\ttype: sse\n", `4: not valid YAML: indent with spaces`},
		{"yaml", server + "  b:\n    args: [${A}]\n", `quote a value that holds ${...}`},
		{"yaml", server + "---\n" + server, `4: a second YAML document`},
		{"yaml", server + "# caf\xe9\n", `4: the text is not UTF-8`},
		{"yaml", "mcpServers:\n  a:\n", `2: server a: it needs a "url" or a "command"`},
		{"yaml", "mcpServers:\n  a:\n    url: ws://a.example/SECRET", `3: server a: its URL must begin with http`},
		{"yaml", "mcpServers:\n  a:\n    url: https://u:SECRET/x@a.example", `3: server a: its URL is malformed`},
		{"yaml", server + "egress:\n  allow:\n  - https://a/SECRET", `6: allow entry is a URL`},
		{"yaml", server + "egress: {httpsOnly: true}", `did you mean "https_only"?`},
		{"yaml", server + "egress: {proxy: 'socks5://u:SECRET@p'}", `4: "proxy" must be an http or https URL`},
		{"yaml", server + "egress: {proxy: '${NO_SUCH_VARIABLE}'}", `4: the variable NO_SUCH_VARIABLE has no value`},
		{"yaml", server + "egress: {ca_file: absent.pem}", `4: cannot read the ca_file`},
		{"yaml", server + "egress: {ca_file: c.yaml}", `4: the ca_file holds no PEM certificate`},
		{"yaml", server + "allowed_origins: ['*']", `4: an origin is scheme://host`},
		{"yaml", server + "allowed_origins: [https://a.example/app]", `4: an origin is scheme://host`},
		{"yaml", server + "allowed_hosts: [https://a.example]", `4: a host is a name`},
		{"yaml", server + "limits: {max_message_size: 64}", `4: "max_message_size" needs a unit`},
		{"yaml", server + "limits: {max_message_size: '1,5MB'}", `4: "max_message_size" must be a size`},
		{"yaml", server + "limits: {max_message_size: 9TB}", `4: "max_message_size" must be a size`},
		{"yaml", bomb, `the file holds more than 1000000 values`},
		{"yaml", "a: &a [*a]", `1: values are nested more than 64 deep`},
		{"json", "", `1: the file has no servers block`},
		{"json", `{"theme": "dark"}`, `expected "mcpServers", "servers", "mcp.servers" or "mcp_servers"`},
		{"json", "{\n\"a\": 1,\n\"a\": 2}", `3: "a" is given twice, first on line 2`},
		{"json", "{\n\"a\": SECRET}", `2: not valid JSON: text must be in straight double quotes`},
		{"json", "{\n\"a\": \"C:\\SECRET\"}", `2: not valid JSON: a string holds`},
		{"json", "{\n\"a\": 1\n\"b\": 2}", `3: not valid JSON`},
		{"json", "\n" + strings.Repeat("[", 8<<20), `2: values are nested more than 64 deep`},
		{"json", strings.Repeat(" ", 16<<20+1), ` the file is larger than 16 MiB`},
		{"toml", "[a]\nb =\u00a01", `(line 2 has a no-break space`},
		{"toml", "[a]\nb = SECRET", `2: not valid TOML`},
		{"toml", "[a]\nb = \"SECRET", `2: not valid TOML`},
		{"toml", "[a]\nb = 1\nb = 2", `3: "b" is given twice, first on line 2`},
		{"toml", "[a.b]\n[a]\n[a.b]", `3: "b" is given twice, first on line 1`},
		{"toml", strings.Repeat("a.", 100) + "a = 1", `1: values are nested more than 64 deep`},
	} {
		t.Run(c.want, func(t *testing.T) {
			path := temp(t, "c."+c.ext, c.text)
			_, err := config.Source{Path: path}.Load()
			if err == nil {
				t.Fatal("it loaded")
			}
			cause, ok := strings.CutPrefix(err.Error(), path+":")
			if !ok || strings.Contains(cause, "SECRET") || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %q, want the file's name, no secret, and not ErrNotExist", err)
			}
			contains(t, cause, c.want)
		})
	}
}

func TestMissingFileIsErrNotExist(t *testing.T) {
	if _, err := (config.Source{Path: filepath.Join(t.TempDir(), "c.yaml")}).Load(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestFilesSavedOnWindowsLoadTheSame(t *testing.T) {
	for _, name := range samples {
		text := read(t, filepath.Join("testdata", name))
		path := temp(t, name, text)
		want := load(t, path)
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, saved := range []string{crlf, strings.ReplaceAll(text, "\n", "\r"), "\ufeff" + text, utf16} {
			equal(t, load(t, write(t, path, saved)), want)
		}
	}
}

func TestNamesDependOnTheKeyAlone(t *testing.T) {
	seen := map[string]bool{}
	for key, want := range map[string]string{
		"Team Notes":                    `team-notes`,
		"local_search":                  `local-search`,
		"@scope/Café!":                  `scope-cafe`,
		"a--b":                          `a--b`,
		"":                              `server-e3b0c4`,
		"笔记":                            `server-[0-9a-f]{6}`,
		"日本 notes":                      `notes-[0-9a-f]{6}`,
		"中国 notes":                      `notes-[0-9a-f]{6}`,
		"github.com/example/servers/a1": `github-com-exampl-[0-9a-f]{6}`,
		"github.com/example/servers/a2": `github-com-exampl-[0-9a-f]{6}`,
	} {
		name := only(t, temp(t, "c.json", `{"servers": {"`+key+`": {"command": "x"}}}`)).Name
		if !regexp.MustCompile("^"+want+"$").MatchString(name) || seen[name] {
			t.Errorf("%q is named %q, want a distinct %s", key, name, want)
		}
		seen[name] = true
	}
}

func TestRestrictionsDecideWhatIsOffered(t *testing.T) {
	for keys, want := range map[string]string{
		`"disabled": false`:  "read read_all write",
		`"includeTools": []`: "",
		`"includeTools": ["read(path)", "write"], "excludeTools": ["write"]`: "read",
		`"enabled_tools": ["r*"]`: "read read_all",
		`"tools": ["write"]`:      "write",
		`"disabled_tools": ["read"], "disabledTools": ["W*I*E"]`: "read_all",
		`"excludeTools": ["read*d"]`:                             "read read_all write",
	} {
		s := only(t, temp(t, "c.json", oneServer(`{"command": "x", `+keys+`}`)))
		var offered []string
		for _, tool := range []string{"read", "read_all", "write"} {
			if s.Offers(tool) {
				offered = append(offered, tool)
			}
		}
		if got := strings.Join(offered, " "); got != want {
			t.Errorf("%s offers %q, want %q", keys, got, want)
		}
	}
}

func TestEntriesThatPointAtThisGatewayAreSkipped(t *testing.T) {
	for entry, want := range map[string]int{
		`{"url": "http://localhost:8080/mcp", "headers": {"A": "${NO_SUCH_VARIABLE}"}}`: 1,
		`{"url": "http://[::1]:8080/mcp/docs"}`:                                         1,
		`{"url": "https://GW.example:443/base/mcp/"}`:                                   1,
		`{"command": "npx", "args": ["mcp-remote", "http://127.0.0.1:8080/mcp"]}`:       1,
		`{"command": "C:\\bin\\mcp-gateway.exe", "args": ["stdio", "--config", "x"]}`:   1,
		`{"url": "http://localhost:8081/mcp"}`:                                          0,
		`{"url": "http://localhost:8080/mcpx"}`:                                         0,
		`{"url": "https://gw.example/mcp"}`:                                             0,
		`{"command": "other", "args": ["stdio"]}`:                                       0,
	} {
		self := []string{"http://127.0.0.1:8080", "https://gw.example/base/"}
		cfg, err := config.Source{Path: temp(t, "c.json", oneServer(entry)), Self: self}.Load()
		if err != nil || len(cfg.Skipped) != want || len(cfg.Servers) != 1-want {
			t.Errorf("%s: got %+v, %v; want %d skipped", entry, cfg, err, want)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, format := range []struct{ ext, head, server, tail string }{
		{"yaml", "mcpServers:\n", "  s%d:\n    url: https://a.example/mcp\n    headers:\n      A: ${PATH}\n", ""},
		{"json", `{"mcpServers": {`, `"s%d": {"url": "https://a.example/mcp", "headers": {"A": "${PATH}"}},` + "\n", "}}"},
		{"toml", "", "[mcp_servers.s%d]\nurl = 'https://a.example/mcp'\nenv_http_headers = {A = 'PATH'}\n", ""},
	} {
		for _, n := range []int{1000, 10000} {
			var servers strings.Builder
			for i := range n {
				fmt.Fprintf(&servers, format.server, i)
			}
			path := temp(b, "c."+format.ext, format.head+servers.String()+format.tail)
			b.Run(fmt.Sprint(format.ext, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					equal(b, len(load(b, path).Servers), n)
				}
			})
		}
	}
}
