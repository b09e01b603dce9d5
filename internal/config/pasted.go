package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/oauth"
)

// A Pasted server is one that a person has copied from somewhere, to add it.
type Pasted struct {
	Name, URL string
	Headers   map[string]string
	Problem   string // why it cannot be added; it then has only a name
}

const maxPasted = 4 << 20

var (
	errNoServer = errors.New(`it names no server; give a URL that begins with https:// or http://, or a client's config`)

	fenced    = lazyRegexp("(?ms)^[ \t]*```+\\w*[ \t]*\n(.*?)```")
	tomlTable = lazyRegexp(`(?m)^\s*\[mcp_servers\b`)
	jsonStart = lazyRegexp(`^(?s:\s|//[^\n]*\n|/\*.*?\*/)*([{"])`)
	// wrappedURL is a URL, alone or in what chat, mail and Markdown put around one.
	wrappedURL = lazyRegexp(`^(?:\[[^]]*\]\((\w+://\S+)\)|[<"'` + "`" + `] *(\w+://[^\s"<>]+?) *[>"'` + "`" + `][,.]?|(\w+://[^\s"<>]+))$`)

	unseen     = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u200b", "", "\u00a0", " ")
	straighten = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "‘", "'", "’", "'")
)

// ReadPasted reads URLs, a client's config in whole or in part, or the commands
// that add servers to a client. It expands no variable and reads no file, since the
// text is not the operator's, and its errors quote no value.
func ReadPasted(text string) ([]Pasted, error) {
	if len(text) > maxPasted {
		return nil, fmt.Errorf("it is larger than %d MiB; paste only the servers", maxPasted>>20)
	}
	text = unseen.Replace(text)
	if blocks := fenced().FindAllStringSubmatch(text, 2); len(blocks) > 1 {
		return nil, errors.New("it has several blocks of code; paste one at a time")
	} else if blocks != nil {
		text = blocks[0][1]
	}
	// Curly quotes are also at home in a description, so they stay if the text reads with them.
	straight := straighten.Replace(text)
	if all, ok := pastedURLs(straight); ok {
		return all, nil
	} else if addCommand().MatchString(text) {
		return pastedCommands(straight)
	}
	all, err := pastedConfig(text)
	if straight != text && (err != nil || !strings.Contains(text, `"`)) { // YAML would take them for text
		return pastedConfig(straight)
	}
	return all, err
}

// pastedURLs reports whether each line is one.
func pastedURLs(text string) (all []Pasted, ok bool) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		found := wrappedURL().FindStringSubmatch(line)
		if found == nil {
			return nil, false
		}
		all = append(all, pastedEntry(mappingOf("", scalarOf("url", cmp.Or(found[1:]...)))))
	}
	return all, all != nil
}

func pastedConfig(text string) (all []Pasted, err error) {
	f := &file{}
	switch start := jsonStart().FindStringSubmatch(text); {
	case tomlTable().MatchString(text):
		f.root, err = parseTOML(text)
	case start == nil:
		f.root, err = parseYAML(text)
	case start[1] == `"`:
		f.root, err = parseJSON("{" + text + "\n}")
	default:
		f.root, err = parseJSON(strings.TrimRight(text, ",; \t\n"))
	}
	if fault, ok := errors.AsType[*lineError](err); ok {
		return nil, fmt.Errorf("line %d: %s", min(fault.line, len(indexLines(text))), fault.cause)
	} else if err != nil {
		return nil, errNoServer
	}
	members, err := f.serverMembers()
	isEntry := func(n *node) bool { return n.hasAny("url", "httpUrl", "serverUrl", "command") }
	if err != nil && isEntry(f.root) {
		members = []*node{f.root}
	} else if err != nil {
		members = slices.DeleteFunc(slices.Clone(f.root.items), func(n *node) bool { return !isEntry(n) })
	}
	if len(members) == 0 {
		return nil, errNoServer
	}
	for _, n := range members {
		all = append(all, pastedEntry(n))
	}
	return all, nil
}

func pastedEntry(n *node) Pasted {
	e := (&file{dialect: unknownDialect, inputIDs: map[string]string{}}).entry(n)
	p, complete := Pasted{Name: e.name, Headers: map[string]string{}}, true
	plain := func(t template) string {
		text, whole := t.head()
		complete = complete && whole
		return text
	}
	p.URL = strings.TrimSpace(plain(e.URL))
	if n.key == "" {
		p.Name = nameFor(p.URL)
	}
	for name, value := range e.Headers {
		p.Headers[name] = plain(value)
	}
	switch {
	case e.Command != nil:
		p.Problem = "It is a command. Those can be added only in the gateway's config file, which `mcp-gateway import` does."
	case e.fault != nil:
		fault, _ := errors.AsType[*lineError](e.fault)
		p.Problem = "It cannot be read: " + strings.TrimPrefix(fault.cause, "server "+e.name+": ") + "."
	case !complete:
		p.Problem = "It holds a variable, which only the config file can have. Put the value in its place."
	case e.Disabled:
		p.Problem = "It is disabled in that config."
	case e.Include != nil || e.Exclude != nil:
		p.Problem = "It is limited to some tools, which would be lost. Take that out, and use a toolset or a rule."
	}
	if p.Problem != "" {
		p.URL, p.Headers = "", nil
	}
	return p
}

// nameFor suggests a server's name from its host: linear, for mcp.linear.app.
func nameFor(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return "server"
	}
	if _, err := netip.ParseAddr(u.Hostname()); err == nil || oauth.IsLoopback(u) {
		return "local"
	}
	labels := slices.DeleteFunc(strings.Split(strings.ToLower(u.Hostname()), "."), func(label string) bool {
		return label == "mcp" || label == "api" || label == "www"
	})
	return serverName(cmp.Or(append(labels, "server")...))
}
