package config_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

func TestSettingsAreNormalised(t *testing.T) {
	equal(t, load(t, temp(t, "c.yaml", "mcpServers:\n")), config.Default())
	equal(t, load(t, temp(t, "c.yaml", `
mcpServers: {}
allowed_origins: ["HTTPS://App.Example:443/", "http://localhost:5173", "chrome-extension://abc"]
allowed_hosts: ["Gateway.Corp:8443", "[::1]:80", "10.0.0.5"]
limits: {max_message_size: 2 MiB}
`)), &config.Config{
		AllowedOrigins: []string{"https://app.example", "http://localhost:5173", "chrome-extension://abc"},
		AllowedHosts:   []string{"gateway.corp", "::1", "10.0.0.5"},
		MaxMessageSize: 2 << 20,
		Memory:         2 << 30,
	})
}

func TestTheLargestMessageAlwaysFitsTheMemory(t *testing.T) {
	for limits, want := range map[string][2]int{
		"{memory: 256MiB}":         {16 << 20, 256 << 20},
		"{memory: 8GiB}":           {64 << 20, 8 << 30},
		"{max_message_size: 1GiB}": {1 << 30, 16 << 30},
	} {
		cfg := load(t, temp(t, "c.yaml", "mcpServers: {}\nlimits: "+limits))
		equal(t, [2]int{cfg.MaxMessageSize, cfg.Memory}, want)
	}
	for limits, want := range map[string]string{
		"{memory: 512}": "needs a unit",
		"{memory: 1MB}": "from 16MiB to 1TiB",
		"{memory: 256MiB, max_message_size: 64MiB}": "at least 16 times",
	} {
		_, err := config.Source{Path: temp(t, "c.yaml", "mcpServers: {}\nlimits: "+limits)}.Load()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", limits, err, want)
		}
	}
}

func TestGuardAdmitsOnlyItsOwnServer(t *testing.T) {
	t.Setenv("NO_PROXY", "direct.example")
	cfg := load(t, temp(t, "c.yaml", `
mcpServers:
  a: {url: "http://10.1.2.3:3000/mcp"}
  b: {url: "http://localhost/mcp"}
  c: {url: "https://wiki.corp/mcp"}
egress: {allow: [10.20.0.0/16], https_only: true, proxy: "proxy.corp:3128", unsafe_proxy_resolves: true}
`))
	for i, want := range []string{"[10.20.0.0/16 10.1.2.3:3000]", "[10.20.0.0/16 localhost:80]", "[10.20.0.0/16]"} {
		equal(t, fmt.Sprint(cfg.Egress.Guard(cfg.Servers[i]).Allow), want)
	}
	guard := cfg.Egress.Guard(config.Server{})
	equal(t, guard.HTTPSOnly && guard.UnsafeProxyResolves, true)
	for url, want := range map[string]string{"https://a.example": "http://proxy.corp:3128", "https://direct.example": "<nil>", "http://localhost": "<nil>"} {
		proxy, err := guard.Proxy(httptest.NewRequest(http.MethodGet, url, nil))
		equal(t, fmt.Sprint(proxy, err), want+" <nil>")
	}
	equal(t, cfg.Egress.Equal(config.Egress{}), false)
}

func TestCAFileIsTrusted(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	path := temp(t, "c.yaml", "mcpServers: {a: {url: '"+server.URL+"'}}\negress: {ca_file: ca.pem}")
	write(t, filepath.Join(filepath.Dir(path), "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	cfg := load(t, path)
	resp, err := cfg.Egress.Guard(cfg.Servers[0]).Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	equal(t, cfg.Egress.Equal(load(t, path).Egress), true)
	equal(t, cfg.Egress.Equal(config.Egress{}), false)
}
