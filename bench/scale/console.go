//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
)

const rowsEach = 20 // of a page

// A page is what is asked of the console, and some text of the right answer.
type page struct{ name, path, form, want string }

// pages looks for the last of everything, which a scan finds last.
func (s size) pages() []page {
	last, lastTool := serverName(s.servers-1), "ext_"+serverName(s.servers-1)+"_search_branch"
	lastPage := func(rows int) string { return fmt.Sprint("?page=", (rows+rowsEach-1)/rowsEach) }
	return []page{
		{"Servers", "/servers", "", "HTTP 502"},
		{"Servers, last page", "/servers" + lastPage(s.servers), "", last},
		{"Servers, search", "/servers?q=" + last, "", "/servers/" + last},
		{"One server", "/servers/" + last, "", "get_issue"},
		{"Add a server", "/add-server", "", "pasted"},
		{"Tools", "/tools", "", "ext_server-000_get_issue"},
		{"Tools, last page", "/tools" + lastPage(s.servers*toolsEach), "", lastTool},
		{"Tools, many matches", "/tools?q=create", "", "ext_server-000_create_issue"},
		{"Tools, many matches, last page", "/tools" + lastPage(s.servers*len(nouns)) + "&q=create", "", last + "_create_branch"},
		{"Tools, one match", fmt.Sprintf("/tools?q=model%dx29", s.servers-1), "", lastTool},
		{"Tools, no match", "/tools?q=kubernetes", "", "Nothing matches"},
		{"Tools, no match for two letters", "/tools?q=s3", "", "Nothing matches"},
		{"Tools, common words that never meet", "/tools?q=invoice+branch", "", "Nothing matches"},
		{"One tool", "/tools/" + lastTool, "", "member-1"},
		{"Review", "/review", "", "and more"},
		{"Activity", "/activity", "", last},
		{"Activity of one caller", "/activity?caller=member-7", "", "tool_"},
		{"Activity, three filters that never meet", "/activity?decision=allow&outcome=refused&server=server-2", "", "Activity"},
		{"Members", "/access/members", "", "member-1"},
		{"Keys", "/access/keys", "", "key-29"},
		{"Toolsets", "/access/toolsets", "", "set-9"},
		{"Rules", "/access/rules", "", "matches nothing at present"},
		{"Policy tester", "/access/test", "do=test&caller=member-9&tool=" + last + "/delete_issue", "rule-3"},
		{"Connect", "/connect", "", "claude mcp add"},
	}
}

func comparePages(ctx context.Context, both [2]*gateway) error {
	for _, g := range both {
		u := &upstream{}
		servers := httptest.NewServer(u)
		defer servers.Close()
		defer g.stop()
		if err := g.serveUntil(ctx, g.config(servers.URL), 0); err != nil {
			return err
		}
		u.aged.Store(true)
		if err := g.serveUntil(ctx, g.config(servers.URL), g.servers/10); err != nil {
			return err
		}
		if err := g.use(ctx); err != nil {
			return err
		}
	}
	fmt.Printf("\n| Page | %d servers, µs | %d servers, µs | Ratio | First, ms |\n|---|--:|--:|--:|--:|\n", sizes[0].servers, sizes[1].servers)
	pages := map[*gateway][]page{both[0]: both[0].pages(), both[1]: both[1].pages()}
	for i, named := range pages[both[0]] {
		err := compare(named.name, both, func(g *gateway, body *bytes.Buffer) error {
			p, method := pages[g][i], http.MethodGet
			if p.form != "" {
				method = http.MethodPost
			}
			return g.do(ctx, method, workspace+p.path, p.form, body)
		}, func(g *gateway, body []byte) bool { return bytes.Contains(body, []byte(pages[g][i].want)) })
		if err != nil {
			return err
		}
	}
	return nil
}
