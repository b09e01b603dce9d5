package admin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
)

type JSON = gatewaytest.JSON

const (
	first = "/workspaces/default"
	team  = "/workspaces/team"
)

// A gateway is driven through its API, as a gateway administrator.
type gateway struct {
	*gatewaytest.Gateway
	t testing.TB
}

func start(t testing.TB, config string, args ...any) gateway {
	return gateway{gatewaytest.Start(t, fmt.Sprintf(config, args...)), t}
}

// want makes a request such as "GET /keys", which must get the status.
func (g gateway) want(status int, request, body string, args ...any) JSON {
	g.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	got, answer := g.API(g.Admin, method, path, gatewaytest.JSONf(body, args...))
	if got != status {
		g.t.Fatalf("%s got %d %s, want %d", request, got, answer, status)
	}
	return answer
}

func (g gateway) works(adminKey string) bool {
	status, _ := g.API(adminKey, "GET", "/me", "")
	return status == 200
}

func host(url string) string { return strings.TrimPrefix(url, "http://") }

func contains[Text ~string](t testing.TB, got Text, want string) {
	t.Helper()
	if !strings.Contains(string(got), want) {
		t.Errorf("got %s, want it to hold %q", got, want)
	}
}
