//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const workspace = "/w/default"

func serverName(i int) string { return fmt.Sprintf("server-%03d", i) }

// config has the servers, and at either size 30 members, 10 toolsets and 20 rules.
func (g *gateway) config(upstreamURL string) string {
	var b strings.Builder
	section := func(name string, n int, line func(int) string) {
		b.WriteString(name + ":\n")
		for i := range n {
			b.WriteString("  " + line(i) + "\n")
		}
	}
	section("mcpServers", g.servers, func(i int) string {
		return fmt.Sprintf(`%s: {url: "%s/%d", changes: review}`, serverName(i), upstreamURL, i)
	})
	section("members", 30, func(i int) string { return fmt.Sprintf("member-%d: {groups: [team-%d], toolset: set-%[2]d}", i, i%10) })
	section("toolsets", 10, func(i int) string {
		return fmt.Sprintf(`set-%d: {servers: ["*%[1]d"], tools: ["%s_*", "*_issue"]}`, i, verbs[i%len(verbs)])
	})
	section("rules", 20, func(i int) string {
		return "- " + fmt.Sprintf([]string{
			`{name: rule-%d, action: deny, groups: [team-1], tools: ["gone_%[1]d*"]}`,
			`{name: rule-%d, action: deny, servers: ["gone-%[1]d*"]}`,
			`{name: rule-%d, action: confirm, tools: ["update_*"], when: "has(args.limit) && args.limit > %[1]d"}`,
			`{name: rule-%d, action: approve, tools: ["delete_*"]}`,
		}[i%4], i)
	})
	return b.String() + "approvals: {wait: 1s}\n"
}

// serveUntil serves a config, and waits until just so many servers fail and the rest are healthy.
func (g *gateway) serveUntil(ctx context.Context, config string, failing int) error {
	if err := g.serve(ctx, config); err != nil {
		return err
	}
	for range 120 {
		var body bytes.Buffer
		var all struct{ Servers []struct{ State string } }
		if err := errors.Join(g.do(ctx, http.MethodGet, "/api/v1/workspaces/default/servers", "", &body), json.Unmarshal(body.Bytes(), &all)); err != nil {
			return err
		}
		states := map[string]int{}
		for _, s := range all.Servers {
			states[s.State]++
		}
		if states["failing"] == failing && states["healthy"] == g.servers-failing {
			return nil
		}
		time.Sleep(time.Second)
	}
	return errors.New("the servers did not settle")
}

// use signs in, makes 30 keys, leaves three calls waiting for approval, and gives
// the first and last 20 servers a call to chart.
func (g *gateway) use(ctx context.Context) (err error) {
	post := func(path, body string) { err = errors.Join(err, g.do(ctx, http.MethodPost, path, body, io.Discard)) }
	post("/sign-in", "do=key&key="+g.key)
	for i := range 30 {
		post("/api/v1/workspaces/default/keys", fmt.Sprintf(`{"name":"key-%d"}`, i))
	}
	for i := range g.servers {
		try := func(tool string) { post(workspace+"/tools/ext_"+serverName(i)+"_"+tool, "do=try") }
		if i < 3 {
			try("delete_page")
		}
		if i < 20 || i >= g.servers-20 {
			try("get_page")
		}
	}
	return err
}
