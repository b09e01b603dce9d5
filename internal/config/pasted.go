package config

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Pasted server is one that a person has copied from somewhere, to add it.
type Pasted struct {
	Name, URL string
	Headers   map[string]string
	Problem   string // why it cannot be added, or ""
}

var tomlTable = regexp.MustCompile(`(?m)^\s*\[mcp_servers\b`)

// ReadPasted reads a URL, or a client's config in whole or in part. It expands
// no variable and reads no file, since the text is not the operator's.
func ReadPasted(text string) ([]Pasted, error) {
	if text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")); !strings.ContainsAny(text, " \n{") {
		if err := checkURL(text); err != nil {
			return nil, errors.New("give a URL that begins with https:// or http://, or a client's config")
		}
		return []Pasted{{Name: nameFor(text), URL: text}}, nil
	}
	f, err := &file{path: "line", dialect: bracesDialect, inputIDs: map[string]string{}}, error(nil)
	switch {
	case tomlTable.MatchString(text):
		f.root, err = parseTOML(text)
	case text[0] == '"':
		f.root, err = parseJSON("{" + strings.TrimSuffix(text, ",") + "}")
	case text[0] == '{':
		f.root, err = parseJSON(text)
	default:
		f.root, err = parseYAML(text)
	}
	if err != nil {
		return nil, errors.New("line " + err.Error())
	}
	members, err := f.serverMembers()
	isEntry := func(n *node) bool { return n.hasAny("url", "httpUrl", "serverUrl", "command") }
	if err != nil && isEntry(f.root) {
		members = []*node{f.root}
	} else if err != nil {
		members = slices.DeleteFunc(slices.Clone(f.root.items), func(n *node) bool { return !isEntry(n) })
	}
	if len(members) == 0 {
		return nil, errors.New(`it names no server; expected a URL, or a block such as "mcpServers"`)
	}
	var all []Pasted
	for _, n := range members {
		all = append(all, f.pasted(n))
	}
	return all, nil
}

func (f *file) pasted(n *node) Pasted {
	e := f.entry(n)
	p, complete := Pasted{Name: e.name, Headers: map[string]string{}}, true
	plain := func(t template) string {
		text, whole := t.head()
		complete = complete && whole
		return text
	}
	if p.URL = strings.TrimSpace(plain(e.URL)); n.key == "" {
		p.Name = nameFor(p.URL)
	}
	for name, value := range e.Headers {
		p.Headers[name] = plain(value)
	}
	switch {
	case e.fault != nil:
		p.Problem = strings.Replace(e.fault.Error(), "line:", "Line ", 1) + "."
	case e.URL == nil:
		p.Problem = "It is a command. Those can be added only in the gateway's config file, which `mcp-gateway import` does."
	case !complete:
		p.Problem = "It holds a variable, which only the config file can have. Put the value in its place."
	case e.Disabled:
		p.Problem = "It is disabled in that config."
	case e.Include != nil || e.Exclude != nil:
		p.Problem = "It is limited to some tools, which would be lost. Take that out, and use a toolset or a rule."
	}
	return p
}

// nameFor suggests a server's name from its host: linear, for mcp.linear.app.
func nameFor(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return "server"
	}
	if _, err := netip.ParseAddr(u.Hostname()); err == nil || IsLoopback(u) {
		return "local"
	}
	labels := slices.DeleteFunc(strings.Split(strings.ToLower(u.Hostname()), "."), func(label string) bool {
		return label == "mcp" || label == "api" || label == "www"
	})
	return serverName(cmp.Or(append(labels, "server")...))
}
