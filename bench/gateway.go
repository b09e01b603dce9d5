//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
	"github.com/mcpgateway/mcp-gateway/internal/pgtest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

// entry returns the line of mcpServers for the server at a path of the host.
func (r *rig) entry(name, path string) string {
	switch {
	case isStdio(path):
		return fmt.Sprintf("  %s: {command: %q, args: [child, '%d', %s]}\n", name, r.self, r.ours, path)
	case path == oauth:
		return fmt.Sprintf("  %s: {url: %q, oauth: {grant: client_credentials, client_id: bench, client_secret: upstream-secret}}\n", name, r.urlOf(path))
	}
	return fmt.Sprintf("  %s: {url: %q, headers: {Authorization: Bearer %s}}\n", name, r.urlOf(path), upstreamToken)
}

// entries returns n servers of a kind. The first is the one that is called.
func (r *rig) entries(kind string, n int) string {
	all := []string{r.entry("bench", kind+"/"+memberName(0, n))}
	for i := 1; i < n; i++ {
		all = append(all, r.entry(fmt.Sprint("server-", i), kind+"/"+memberName(i, n)))
	}
	return strings.Join(all, "")
}

func memberName(i, of int) string { return fmt.Sprint(of, "/", i) }

func shipped(r *rig, s scenario) (*forwarder, error) {
	return r.startGateway(s, r.entry("bench", s.server), "")
}

// startGateway launches a gateway, and connects the scenario's clients.
func (r *rig) startGateway(s scenario, servers, database string) (*forwarder, error) {
	f, err := r.launchGateway(s, servers, database)
	if err != nil {
		return nil, err
	}
	if isStdio(s.client) {
		f.clients, err = pipeClients(s, f.stdin, f.stdout)
		return f, err
	}
	if f.door, err = readBanner(f.stdout, true); err == nil && s.client == oauth {
		err = f.signIn()
	}
	if err == nil {
		f.clients, err = httpClients(s, f, f)
	}
	return f, err
}

// launchGateway runs the gateway as it ships: default settings, a key and 20 rules.
// Its store is a new SQLite file, unless a database is given.
func (r *rig) launchGateway(s scenario, servers, database string) (*forwarder, error) {
	dir, err := os.MkdirTemp(r.dir, "")
	if err != nil {
		return nil, err
	}
	path, config := filepath.Join(dir, "config.yaml"), "mcpServers:\n"+servers+rules()+oauthClient
	if s.server == http2 {
		config += fmt.Sprintf("egress: {ca_file: %q}\n", r.caFile)
	}
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		return nil, err
	}
	args := []string{"serve", "--listen", "127.0.0.1:0"}
	if isStdio(s.client) {
		args = []string{"stdio"}
	}
	cmd := exec.Command(*binary, append(args, "--config", path, "--data", dir)...)
	cmd.Env = process.Environ()
	if database != "" {
		cmd.Args = append(cmd.Args, "--database", database, "--print-keys")
		cmd.Env = append(cmd.Env, vault.KeyVariable+"="+pgtest.SecretKey)
	}
	if s.client == traced {
		cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+r.urlOf(collector))
	}
	return r.start(cmd)
}
