package console_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.RunChild(map[string]func(){"crash": func() { fmt.Fprintln(os.Stderr, markup) }})
	os.Exit(m.Run())
}

type JSON = gatewaytest.JSON

// secret stands for a credential, which no page, record or log may repeat.
const secret = "s3cr3t-Zq81xLw0pR"

// home is the default workspace's path in the console.
const home = "/w/default"

type gateway struct {
	*gatewaytest.Gateway
	t *testing.T
}

func start(t *testing.T, config string, args ...string) *gateway {
	t.Helper()
	return &gateway{gatewaytest.Start(t, cmp.Or(config, "mcpServers: {}"), args...), t}
}

// allow returns the config that lets administrators add the servers at some URLs.
func allow(urls ...string) string {
	var hosts []string
	for _, u := range urls {
		hosts = append(hosts, fmt.Sprintf("%q", strings.Split(u, "/")[2]))
	}
	return "egress: {allow: [" + strings.Join(hosts, ", ") + "]}\n"
}

// api makes a request that has to succeed. A path of "~" is the default workspace's.
func (g *gateway) api(request string, body JSON) JSON {
	g.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	status, answer := g.API(g.Admin, method, strings.Replace(path, "~", "/workspaces/default", 1), body)
	if status/100 != 2 {
		g.t.Fatalf("%s got %d %s", request, status, answer)
	}
	return answer
}

func (g *gateway) key(request JSON) string { return g.api("POST ~/keys", request).Text("key") }

// state returns all that is stored, but for records and sessions.
func (g *gateway) state() (state string) {
	g.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(g.Data, "gateway.db"))
	must(g.t, err)
	defer db.Close()
	must(g.t, db.QueryRowContext(g.t.Context(), `SELECT concat(
		(SELECT group_concat(concat_ws(' ', workspace, kind, name, version, body), char(10)) FROM documents),
		(SELECT group_concat(body) FROM approvals), (SELECT group_concat(body) FROM pins))`).Scan(&state))
	return state
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A tab is a browser at a page.
type tab struct {
	*browsertest.Page
	t       *testing.T
	browser *browsertest.Browser
	root    *html.Node
}

// visit opens a path in a new browser.
func (g *gateway) visit(path string) tab {
	g.t.Helper()
	return tab{t: g.t, browser: browsertest.New()}.arrive(g.URL + path)
}

func (g *gateway) signIn(key string) tab {
	g.t.Helper()
	return g.visit("/sign-in").press("key", "key", key)
}

// admin opens a page of the default workspace as the gateway's administrator.
func (g *gateway) admin(page string) tab {
	g.t.Helper()
	return g.signIn(g.Admin).open(home + page)
}

func (p tab) arrive(address string) tab {
	p.t.Helper()
	return p.at(p.browser.Open(address))
}

func (p tab) at(page *browsertest.Page, err error) tab {
	p.t.Helper()
	must(p.t, err)
	p.Page = page
	p.root, err = html.Parse(strings.NewReader(page.HTML))
	must(p.t, err)
	return p
}

func (p tab) open(link string) tab {
	p.t.Helper()
	to, err := p.URL.Parse(link)
	must(p.t, err)
	return p.arrive(to.String())
}

func attr(n *html.Node, name string) (value string, found bool) {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return n.Attr[i].Val, true
	}
	return "", false
}

func attrOf(n *html.Node, name string) string {
	value, _ := attr(n, name)
	return value
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		}
	}
	return text.String()
}

// find returns the elements that have an attribute, with a value unless that is "".
func find(within *html.Node, name, value string) (all []*html.Node) {
	for n := range within.Descendants() {
		if has, found := attr(n, name); found && (value == "" || has == value) {
			all = append(all, n)
		}
	}
	return all
}

// link returns where the first link leads whose text begins so, or "".
func (p tab) link(text string) string {
	for _, a := range find(p.root, "href", "") {
		if a.Data == "a" && strings.HasPrefix(textOf(a), text) {
			return attrOf(a, "href")
		}
	}
	return ""
}

// fields returns what a browser would send of a form, with what it does to line ends.
func fields(form *html.Node) url.Values {
	values := url.Values{}
	for _, n := range find(form, "name", "") {
		name, value := attrOf(n, "name"), attrOf(n, "value")
		switch _, checked := attr(n, "checked"); cmp.Or(attrOf(n, "type"), n.Data) {
		case "button":
		case "checkbox":
			if checked {
				values.Set(name, "on")
			}
		case "select":
			values.Set(name, attrOf(append(find(n, "selected", ""), n.FirstChild)[0], "value"))
		case "textarea":
			values.Set(name, strings.ReplaceAll(textOf(n), "\n", "\r\n"))
		default:
			values.Set(name, strings.NewReplacer("\r", "", "\n", "").Replace(value))
		}
	}
	return values
}

// form returns the first that has a button.
func (p tab) form(button string) *html.Node {
	p.t.Helper()
	for _, form := range find(p.root, "method", "post") {
		if slices.ContainsFunc(find(form, "name", "do"), func(n *html.Node) bool { return attrOf(n, "value") == button }) {
			return form
		}
	}
	p.t.Fatalf("%s has no button %q: %.2000s", p.URL, button, p.Text())
	return nil
}

// press types into a button's form, and sends it. Typed are names and values in turn.
func (p tab) press(button string, typed ...string) tab {
	p.t.Helper()
	form := p.form(button)
	values := fields(form)
	for pair := range slices.Chunk(typed, 2) {
		if find(form, "name", pair[0]) == nil {
			p.t.Fatalf("the form of %q has no field %q", button, pair[0])
		}
		values.Set(pair[0], pair[1])
	}
	values.Set("do", button)
	return p.post(attrOf(form, "action"), values)
}

func (p tab) post(action string, values url.Values) tab {
	p.t.Helper()
	return p.at(p.browser.Submit(&browsertest.Page{URL: p.URL, HTML: `<form action="` + html.EscapeString(action) + `"`}, values))
}

func (p tab) token() string { return attrOf(find(p.root, "name", "token")[0], "value") }

func (p tab) says(status int, words ...string) tab {
	p.t.Helper()
	if text := p.Text(); p.Status != status || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) }) {
		p.t.Errorf("got %d at %s: %.3000s\nwant %d with %q", p.Status, p.URL, text, status, words)
	}
	return p
}

func (p tab) lacks(words ...string) tab {
	p.t.Helper()
	for _, w := range words {
		if strings.Contains(p.HTML, w) {
			p.t.Errorf("%s has %q: %.3000s", p.URL, w, p.Text())
		}
	}
	return p
}

func (p tab) isAt(path string) tab {
	p.t.Helper()
	equal(p.t, p.URL.Path, path)
	return p
}
