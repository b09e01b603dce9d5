package config_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/snippet"
)

const docsURL = "https://mcp.docs.example/mcp?a=1&b=2"

// spelled fills in a text's URL, and writes ´ for a backquote.
var spelled = strings.NewReplacer("URL", docsURL, "´", "`").Replace

func paste(t *testing.T, text string) []config.Pasted {
	t.Helper()
	all, err := config.ReadPasted(spelled(text))
	if err != nil {
		t.Errorf("%q: %v", text, err)
	}
	return all
}

var (
	bareURLs = []string{
		"URL", "  URL \r\n", `"URL"`, `"URL",`, "'URL'", "<URL>", "< URL >", "´URL´", "“URL”", "[the docs](URL)", "\ufeffURL\u200b", "\u00a0URL",
		"´´´\nURL\n´´´", "url: URL", `"url": "URL",`, "npx -y mcp-remote@latest URL", `{"command": "npx", "args": ["mcp-remote", "URL"]}`,
		"codex mcp add docs --url 'URL'", "claude mcp add docs -- npx -y mcp-remote 'URL'",
	}
	keyedEntry = `{"url": "URL", "headers": {"authorization": "Bearer s3cret"}}`
	keyed      = []string{
		keyedEntry, keyedEntry + ",", `"docs": ` + keyedEntry, `"docs": ` + keyedEntry + ", // ours", `{"Docs": ` + keyedEntry + `}`,
		`"mcpServers": {"docs": ` + keyedEntry + `},`, `{"mcp": {"servers": {"docs": ` + keyedEntry + `,},},}`,
		"// mcp.json\r\n/* ours */\r\n{\"servers\": {\r\n\u00a0\u00a0\"docs\": " + keyedEntry + "}}\r\n", "\ufeff" + keyedEntry,
		"Add this:\n\n´´´json\n" + keyedEntry + "\n´´´\nThen restart.",
		`{“docs”: {“url”: “URL”, “headers”: {“Authorization”: “Bearer s3cret”}}}`,
		`{"description": "the “docs”", ` + keyedEntry[1:],
		"  docs:\n    url: URL\n    headers: {Authorization: Bearer s3cret}\n",
		"mcpServers:\n  docs:\n    url: URL\n    headers:\n      Authorization: “Bearer s3cret”\n",
		"[mcp_servers.docs]\r\nurl = \"URL\"\r\nhttp_headers = { Authorization = \"Bearer s3cret\" }",
		`{"docs": {"command": "npx", "args": ["mcp-remote", "URL", "--header", "Authorization:${A}"], "env": {"A": "Bearer s3cret"}}}`,
		`claude mcp add --transport http docs URL --header "Authorization: Bearer s3cret"`,
		"# Add it\n$ claude mcp add -s user --transport=http docs \\\r\n  'URL' \\\n  -H “Authorization: Bearer s3cret”\n",
		"gemini mcp add --trust -t http -H \"Authorization:Bearer s3cret\" ^\n docs \"URL\"",
		`npx mcp-remote URL --header "Authorization: Bearer s3cret"`,
	}
)

func TestAPastedServerReadsTheSameHoweverItWasCopied(t *testing.T) {
	for _, text := range bareURLs {
		equal(t, paste(t, text), []config.Pasted{{Name: "docs", URL: docsURL, Headers: map[string]string{}}})
	}
	for _, text := range keyed {
		equal(t, paste(t, text), []config.Pasted{{Name: "docs", URL: docsURL, Headers: map[string]string{"Authorization": "Bearer s3cret"}}})
	}
}

func TestEachPastedServerIsGivenOrExplained(t *testing.T) {
	t.Setenv("DOCS_TOKEN", "s3cret")
	envFile := temp(t, ".env", "DOCS_TOKEN=s3cret\n")
	sample := func(name string) string { return read(t, filepath.Join("testdata", name)) }
	for text, want := range map[string][]string{
		sample("claude_desktop_config.json"): {"team-notes: It is a command", "tickets: https://tickets.example.com/sse"},
		sample("codex-config.toml"):          {"docs: It holds a variable", "scratch: It is a command"},
		sample("vscode-mcp.json"):            {"billing: It holds a variable", "local-search: It is a command"},

		"URL\n\nhttp://127.0.0.1:3000/sse":                                     {"docs: https", "local: http://127.0.0.1:3000/sse"},
		"claude mcp add -t http a URL\nclaude mcp add b -e K=v -- uvx b --all": {"a: https", "b: It is a command"},
		"ftp://s3cret@docs.example":                                            {"docs: It cannot be read: its URL must begin with"},
		"https://docs.example:s3cret/":                                         {"server: It cannot be read: its URL is malformed"},
		"https://docs.example/${DOCS_TOKEN}":                                   {"docs: It holds a variable"},
		`{"url": "URL", "headers": {"A": "Bearer $DOCS_TOKEN"}}`:               {"docs: It holds a variable"},
		`{"url": "URL", "headers": {"A": "${DOCS_TOKEN:-s3cret}"}}`:            {"docs: It holds a variable"},
		`{"url": "URL", "headers": {"A: s3cret": ""}}`:                         {"docs: It cannot be read: a header's name"},
		`{"a": {"command": "fs", "args": ["${workspaceFolder}"]}}`:             {"a: It is a command"},
		`claude mcp add a URL%C3%A9S%20`:                                       {"a: https"},
		`{"url": "URL", "disabled": true}`:                                     {"docs: It is disabled"},
		`gemini mcp add docs URL --exclude-tools drop`:                         {"docs: It is limited to some tools"},
		`codex mcp add docs --url URL --bearer-token-env-var DOCS_TOKEN`:       {"docs: It holds a variable"},

		fmt.Sprintf(`{"url": "URL", "envFile": %q, "headers": {"A": "${DOCS_TOKEN}"}}`, envFile): {"docs: It holds a variable"},
	} {
		all := paste(t, text)
		if len(all) != len(want) || strings.Contains(fmt.Sprint(all), "s3cret") {
			t.Errorf("%q gives %v, want %q", text, all, want)
			continue
		}
		for i, p := range all {
			contains(t, p.Name+": "+p.URL+p.Problem, want[i])
		}
	}
}

var unreadable = map[string]string{
	"":                              "names no server",
	"s3cret":                        "names no server",
	"docs.example/mcp":              "begins with https://",
	"URL s3cret":                    "names no server",
	`{"mcpServers": {}}`:            "names no server",
	"\n{\"url\": s3cret}":           "line 2: not valid JSON",
	`"docs": {"url": "s3cret"`:      "line 1: not valid JSON",
	"a: *s3cret":                    "line 1: not valid YAML",
	"[mcp_servers.a]\nurl = s3cret": "line 2: not valid TOML",
	"´´´\nURL\n´´´\n´´´\ns3cret\n´´´":    "several blocks",
	`claude mcp add a URL -H "A: s3cret`: "not closed",
	`claude mcp add a URL -H s3cret`:     `like "Name: value"`,
	`claude mcp add a URL -H A: s3cret`:  "quotes around each header",
	`claude mcp add URL`:                 "one name and then one URL",
	`claude mcp add a URL -H`:            "has no value",

	`claude mcp add a URL --client-id=s3cret`:    `the option "--client-id"`,
	`claude mcp add a URL -H "A: $(cat s3cret)"`: "another command",
	`claude mcp add a URL -H "A: %TOKEN%"`:       "holds a variable",
	`claude mcp add-json a '{"url": "s3cret"}'`:  "paste the JSON alone",
}

func TestAnUnreadablePasteSaysWhyAndQuotesNoSecret(t *testing.T) {
	for text, want := range unreadable {
		_, err := config.ReadPasted(spelled(text))
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	_, err := config.ReadPasted(strings.Repeat(" ", 4<<20+1))
	contains(t, fmt.Sprint(err), "larger than 4 MiB")
}

func TestOurOwnSnippetsCanBePasted(t *testing.T) {
	for _, client := range snippet.Clients {
		for key, headers := range map[string]map[string]string{"": {}, "s3cret": {"Authorization": "Bearer s3cret"}} {
			equal(t, paste(t, client.Snippet(docsURL, key)), []config.Pasted{{Name: "gateway", URL: docsURL, Headers: headers}})
		}
	}
}

func FuzzReadPasted(f *testing.F) {
	for _, text := range append(bareURLs, keyed...) {
		f.Add(spelled(text))
	}
	for text := range unreadable {
		f.Add(spelled(text))
	}
	f.Setenv("A", "from the environment")
	name := regexp.MustCompile(`^[a-z0-9-]{1,24}$`)
	f.Fuzz(func(t *testing.T, text string) {
		all, err := config.ReadPasted(text)
		if (err == nil) == (len(all) == 0) || strings.Contains(fmt.Sprint(all, err), "from the environment") {
			t.Fatalf("got %v and %v", all, err)
		}
		for _, p := range all {
			if _, err := egress.ParseURL(p.URL); !name.MatchString(p.Name) || (err == nil) != (p.Problem == "") {
				t.Errorf("unusable server %+v", p)
			}
		}
	})
}
