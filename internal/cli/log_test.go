package cli_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/cli"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

// logOf serves into a file, as a container does, while use runs. It returns the file's text.
func logOf(t *testing.T, use func(data string), flags ...string) string {
	t.Helper()
	data := t.TempDir()
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	config := write(t, "c.yaml", gatewaytest.Servers{"dead": {URL: mcptest.DeadURL(t)}}.YAML())
	args := serveArgs(t, append(flags, "--data", data, "--config", config)...)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	exited := make(chan int, 1)
	go func() { exited <- cli.Run(ctx, args, nil, file, file) }()
	read := func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
	mcptest.Eventually(t, "its server fails", func() bool { return strings.Contains(read(), "unreachable") })
	use(data)
	stop()
	<-exited
	return read()
}

func TestAServicePrintsNoKeyUnlessAskedTo(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--print-keys=false", "--log-format=json", "--print-keys=false --no-auth"} {
		log := logOf(t, func(data string) { expect(t, 0, "mcpg_", "keys", "create", "me", "--gateway", "--data", data) }, strings.Fields(flag)...)
		if strings.Contains(log, "mcpg_") || strings.Contains(log, "link=") || !strings.Contains(log, "keys create") {
			t.Errorf("with %s, the log is:\n%s", flag, log)
		}
	}
	if log := logOf(t, func(string) {}, "--log-format=json", "--print-keys"); !strings.Contains(log, "Bearer mcpg_") {
		t.Errorf("no key was printed:\n%s", log)
	}
}

func TestAJSONLogHasNothingElseAndKeepsToItsLevel(t *testing.T) {
	t.Parallel()
	for level, want := range map[string]bool{"info": true, "WARN": false} {
		log := logOf(t, func(string) {}, "--log-format", "json", "--log-level", level)
		for line := range strings.Lines(log) {
			if !json.Valid([]byte(line)) {
				t.Errorf("not JSON: %s", line)
			}
		}
		if strings.Contains(log, `"level":"INFO"`) != want || !strings.Contains(log, `"server":"dead"`) {
			t.Errorf("at the level %s, the log is:\n%s", level, log)
		}
	}
	expect(t, 1, `"level":"ERROR","msg":"the gateway stopped","error":`, serveArgs(t, "--log-format", "json", "--config", "gone.yaml")...)
}

func TestABadSettingOfTheEdgeStopsTheStart(t *testing.T) {
	for flag, words := range map[string]string{
		"--log-format=xml":            "text or json",
		"--log-level=loud":            "--log-level",
		"--trusted-proxies=nginx":     `"nginx" is not an IP address`,
		"--trusted-proxies=0.0.0.0/0": "every client",
		"--tls-key=key.pem":           "needs --tls-cert",
		"--metrics-listen=somewhere":  "--metrics-listen must",
	} {
		expect(t, 2, words, serveArgs(t, flag)...)
	}
	expect(t, 1, "gone.pem", serveArgs(t, "--tls-cert", "gone.pem")...)
	expect(t, 1, "in PEM and with no passphrase", serveArgs(t, "--tls-cert", write(t, "cert.pem", "text"))...)
	t.Setenv("MCP_GATEWAY_METRICS_TOKEN", "short")
	expect(t, 1, "at least 16 characters", serveArgs(t)...)
}
