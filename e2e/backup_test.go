package e2e

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestABackupTakenUnderLoadRestoresEverything(t *testing.T) {
	t.Parallel()
	w, data, restored := startWitness(t), t.TempDir(), t.TempDir()
	hiding := gatewaytest.Script{Methods: map[string]func(*gatewaytest.Call) gatewaytest.JSON{
		"tools/list": gatewaytest.Always(`{"tools":[{"name":"odd","description":"\u202e","inputSchema":{"type":"object"}}]}`),
	}}.Start(t, mcptest.ModernHTTP).URL
	config := writeConfig(t, map[string]entry{"pinned": {URL: hiding}},
		"audit: {arguments: true}", fmt.Sprintf("egress: {allow: [%q]}", strings.TrimPrefix(w.url, "http://")))
	g := serveFrom(t, config, data)
	manage(t, data, "servers", "add", "s", w.url, "--header", "X-Api-Key: sealed-0123456789")
	g.connect(t, modern).settled(t)
	manage(t, data, "review", "approve", "pinned")

	stop := g.load(t, "load")
	g.await(t, "it is under load", func() bool { return w.count.Load() > 500 })
	var earlier []string
	for id := range w.reached.Range {
		earlier = append(earlier, id.(string))
	}
	said := manage(t, data, "backup", filepath.Join(restored, "gateway.db"))
	stop()
	if !strings.Contains(said, filepath.Join(data, "secret.key")) {
		t.Errorf("it does not say where the key is:\n%s", said)
	}
	secret, err := os.ReadFile(filepath.Join(data, "secret.key"))
	if err = errors.Join(err, g.stop(), os.WriteFile(filepath.Join(restored, "secret.key"), secret, 0o600)); err != nil {
		t.Fatal(err)
	}

	again := serveFrom(t, config, restored)
	again.key = g.key
	w.header.Store("")
	c := again.connect(t, modern)
	c.call(t, "ext_s_run", `{"id":"restored"}`)
	if got := w.header.Load(); got != "sealed-0123456789" {
		t.Errorf("the server got the header %q", got)
	}
	if listed := c.toolNames(t); !strings.Contains(fmt.Sprint(listed), "ext_pinned_odd") {
		t.Errorf("the approved tool is not among %q", listed)
	}
	recorded := outcomes(t, restored)
	for _, id := range append(earlier, "restored") {
		if recorded[id] == "" {
			t.Fatalf("call %s has no record", id)
		}
	}
}

func TestTheKeysOfAFirstFormatStoreStillWork(t *testing.T) {
	t.Parallel()
	const clientKey, adminKey = "mcpg_clientclientclientclientcl", "mcpg_adminadminadminadminadmina"
	script, err := os.ReadFile("../internal/store/testdata/version1.sql")
	if err != nil {
		t.Fatal(err)
	}
	script = fmt.Appendf(script, `INSERT INTO keys VALUES ('k2', 'agent', 'client', x'%x', 2, NULL), ('k3', 'admin', 'admin', x'%x', 3, NULL);`,
		sha256.Sum256([]byte(clientKey)), sha256.Sum256([]byte(adminKey)))
	data := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(data, "gateway.db"))
	if err == nil {
		_, err = db.Exec(string(script))
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	g := serveFrom(t, writeConfig(t, map[string]entry{"s": {URL: startWitness(t).url}}), data)
	g.key = clientKey
	g.connect(t, legacy).call(t, "ext_s_run", "{}")
	search := start(t, []string{"MCP_GATEWAY_ADMIN_KEY=" + adminKey}, program("mcp-gateway"), "audit", "search", "--key", "k2", "--url", g.url)
	if err := search.wait(); err != nil || !strings.Contains(search.output.String(), "s/run") {
		t.Errorf("the administrator's search: %v", err)
	}
}
