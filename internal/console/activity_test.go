package console_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestActivityIsFilteredPagedAndExportedAlike(t *testing.T) {
	g := sample(t, mcptest.ModernHTTP, "rules: [{name: never, tools: [touch], action: deny}]")
	u := g.User(gatewaytest.Client{Key: g.key(`{"name":"=a & b"}`)})
	for range 45 {
		u.Call("ext_a_echo", "")
	}
	u.Call("ext_a_touch", "")
	admin := g.admin("")
	const caller = "caller=%3Da+%26+b"
	for query, want := range map[string]int{
		caller: 46, "server=a&tool=echo&outcome=": 45, "tool=ext_a_echo&format=csv": 45, "outcome=refused&decision=deny&rule=never": 1,
		caller + "&since=2001-01-01T00:00&until=2999-01-01T00:00": 46, "since=2999-01-01T00:00": 0, "until=2001-01-01T00:00": 0, "caller=nobody": 0,
	} {
		p, shown := admin, 0
		for link := home + "/activity?" + query; link != ""; link = p.link("Older") {
			p = p.open(link).says(200)
			shown += strings.Count(p.HTML, "<summary>Record ")
		}
		rows, err := csv.NewReader(strings.NewReader(p.open(p.link("Export CSV")).HTML)).ReadAll()
		must(t, err)
		if lines := strings.Count(p.open(p.link("Export JSON")).HTML, "}\n"); shown != want || len(rows)-1 != want || lines != want {
			t.Errorf("%s shows %d, and exports %d and %d, want %d", query, shown, len(rows)-1, lines, want)
		}
	}
	export := admin.open(home + "/activity/export?format=csv").lacks(",=a")
	has(t, export.Header.Get("Content-Disposition"), `attachment; filename="audit-default.csv"`)
	admin.open(home+"/activity/export?since=then").says(400, "a date and a time")
}
