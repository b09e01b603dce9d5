package cli_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

var (
	deploy = os.DirFS("../../deploy")
	// secretVariables stand for no flag.
	secretVariables = []string{vault.KeyVariable, "MCP_GATEWAY_ADMIN_KEY"}
)

func deployed(t *testing.T, path string) string {
	t.Helper()
	content, err := fs.ReadFile(deploy, path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func decodeDeployed[Shape any](t *testing.T, path string) (decoded Shape) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(deployed(t, path)), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestDeployUsesOnlyCommandsFlagsAndVariablesThatExist(t *testing.T) {
	t.Parallel()
	variable := regexp.MustCompile(`MCP_GATEWAY_(\w+)`)
	command := regexp.MustCompile(`(?m)(?:bin/|#   |gateway-1 | -- )mcp-gateway(?:", "| )([a-z]+)((?: \S+)*)`)
	_, serveHelp, _ := run(t, "serve", "--help")
	for _, path := range []string{"Dockerfile", "compose/compose.yaml", "kubernetes/kustomization.yaml", "kubernetes/deployment.yaml", "systemd/mcp-gateway.service"} {
		text := deployed(t, path)
		variables, commands := variable.FindAllStringSubmatch(text, -1), command.FindAllStringSubmatch(text, -1)
		if len(variables)+len(commands) == 0 {
			t.Errorf("nothing was found to check in %s", path)
		}
		for _, v := range variables {
			flag := "--" + strings.ToLower(strings.ReplaceAll(v[1], "_", "-"))
			if !strings.Contains(serveHelp, "  "+flag+" ") && !slices.Contains(secretVariables, v[0]) {
				t.Errorf("%s has %s, but serve has no %s", path, v[0], flag)
			}
		}
		for _, c := range commands {
			words := strings.Fields(c[1] + c[2])
			code, help, stderr := run(t, append(words, "--help")...)
			// A mistyped subcommand gets its group's help.
			if code != 0 || strings.Contains(help, "[command]") {
				t.Errorf("%s has %q, which is no command line: %s", path, words, stderr)
			}
		}
	}
}

// serveAsDeployed starts a gateway with a deployment's config and variables,
// but on SQLite and loopback.
func serveAsDeployed(t *testing.T, config string, variables map[string]string, grace time.Duration) *gatewaytest.Gateway {
	t.Helper()
	gatewaytest.NeedsSQLite(t)
	delay, err := time.ParseDuration(variables["MCP_GATEWAY_DRAIN_DELAY"])
	if err != nil || grace < delay+25*time.Second {
		t.Errorf("a grace period of %v does not fit a drain delay of %v (%v), calls and stopping servers", grace, delay, err)
	}
	for name, value := range variables {
		if !strings.HasPrefix(value, "${") && !strings.HasSuffix(name, "_LISTEN") && name != "MCP_GATEWAY_DATABASE" {
			t.Setenv(name, value)
		}
	}
	// The test finds the gateway by the URL that it prints.
	return gatewaytest.Start(t, config, "--public-url=", "--drain-delay=0")
}

func TestTheComposeFileRunsAGatewayAndHasNoDefaultSecret(t *testing.T) {
	compose := decodeDeployed[struct {
		Services map[string]struct {
			Environment map[string]string
			Grace       time.Duration `yaml:"stop_grace_period"`
		}
	}](t, "compose/compose.yaml")
	replica := compose.Services["gateway-1"]
	for _, name := range append([]string{"PGPASSWORD"}, secretVariables...) {
		if value := replica.Environment[name]; !regexp.MustCompile(`^\$\{\w+:\?`).MatchString(value) {
			t.Errorf("%s is %q, and should be required", name, value)
		}
	}
	g := serveAsDeployed(t, deployed(t, "compose/config/config.yaml"), replica.Environment, replica.Grace)
	expect(t, 0, "ready", "ready", "--data", g.Data)
}

func TestTheKubernetesManifestsRunAGatewayUnderItsServicesNames(t *testing.T) {
	type pod struct {
		Grace      int `yaml:"terminationGracePeriodSeconds"`
		Containers []struct {
			Env []struct{ Name, Value string }
		}
	}
	spec := decodeDeployed[struct {
		Spec struct{ Template struct{ Spec pod } }
	}](t, "kubernetes/deployment.yaml").Spec.Template.Spec
	variables := map[string]string{}
	for _, v := range spec.Containers[0].Env {
		variables[v.Name] = v.Value
	}
	for _, name := range append([]string{"MCP_GATEWAY_DATABASE"}, secretVariables...) {
		if value, ok := variables[name]; !ok || value != "" {
			t.Errorf("%s should come from a Secret", name)
		}
	}
	variables["POD_NAMESPACE"] = "tools"
	config := decodeDeployed[struct{ Data map[string]string }](t, "kubernetes/configmap.yaml").Data["config.yaml"]
	g := serveAsDeployed(t, config, variables, time.Duration(spec.Grace)*time.Second)

	for host, want := range map[string]int{
		"mcp-gateway":                             http.StatusUnauthorized,
		"mcp-gateway.tools":                       http.StatusUnauthorized,
		"mcp-gateway.tools.svc:80":                http.StatusUnauthorized,
		"mcp-gateway.tools.svc.cluster.local.":    http.StatusUnauthorized,
		"mcp-gateway.elsewhere.svc.cluster.local": http.StatusForbidden,
	} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, g.URL+"/mcp", nil)
		if err != nil {
			t.Fatal(err)
		}
		req.Host, req.Close = host, true
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		if resp.Body.Close(); resp.StatusCode != want {
			t.Errorf("the Host %s got %s, want %d", host, resp.Status, want)
		}
	}
}

// The kubelet writes a new directory, swaps a link to it, and removes the old one.
func TestAConfigMapsUpdateIsFollowed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege there")
	}
	t.Parallel()
	mount := t.TempDir()
	config := filepath.Join(mount, "config.yaml")
	project := func(server string) (dir string) {
		dir = filepath.Dir(write(t, "config.yaml", "mcpServers: {"+server+": {command: x, disabled: true}}"))
		draft := filepath.Join(mount, "..data_tmp")
		if err := errors.Join(os.Symlink(dir, draft), os.Rename(draft, filepath.Join(mount, "..data"))); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	old := project("before")
	if err := os.Symlink("..data/config.yaml", config); err != nil {
		t.Fatal(err)
	}
	g := gatewaytest.Start(t, "", "--config", config)
	expect(t, 0, "before", "status", "--data", g.Data)
	project("after")
	if err := os.RemoveAll(old); err != nil {
		t.Fatal(err)
	}
	mcptest.Eventually(t, "the new config runs", func() bool {
		_, status, _ := run(t, "status", "--data", g.Data)
		return strings.Contains(status, "after") && !strings.Contains(status, "before")
	})
}

func TestAnEmptyDatabaseURLIsNotTakenForSQLite(t *testing.T) {
	expect(t, 2, "is empty", serveArgs(t, "--database", "")...)
	t.Setenv("MCP_GATEWAY_DATABASE", "")
	expect(t, 2, "is empty", serveArgs(t)...)
}
