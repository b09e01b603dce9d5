package app_test

import (
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/policy"
)

func TestTwoWritersOfOneStoreLoseNoChange(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, "mcpServers: {}")
	second, _, err := app.Open(t.Context(), app.Options{ConfigOptional: true, Data: g.Data, Database: g.Database, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	scope, err := second.Admin.In(identity.Builtin("second", identity.Admin), identity.DefaultWorkspace, "")
	if err != nil {
		t.Fatal(err)
	}
	var writing sync.WaitGroup
	for i := range 10 {
		writing.Go(func() {
			if _, err := scope.AddRule(t.Context(), policy.Rule{Name: fmt.Sprint("b", i), Action: policy.Allow}, ""); err != nil {
				t.Error(err)
			}
		})
		g.Run("policy", "add", fmt.Sprint("a", i), "allow")
	}
	writing.Wait()
	mcptest.Eventually(t, "serve has all the rules", func() bool { return gatewaytest.JSON(g.Run("policy", "list", "--json")).At("rules 19") != "" })
}
