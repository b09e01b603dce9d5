package fleet_test

import (
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestAPersonalServerOutlastsOthersLoginsButNotDisuse(t *testing.T) {
	t.Parallel()
	common := bare(t, mcptest.Start(t, mcptest.ModernHTTP))
	f, cfg, login := common.Fleet(), config.Default(), fleet.Login{Address: common.LoginAddress()}
	cfg.Servers = []config.Server{*common.Config()}
	f.Apply(cfg, map[fleet.LoginKey]fleet.Login{{Owner: "ann", Server: "s"}: login})
	own := f.ServerFor("ann", "s")
	f.Apply(cfg, map[fleet.LoginKey]fleet.Login{{Owner: "ann", Server: "s"}: login, {Owner: "bob", Server: "s"}: login})
	if own == common || f.ServerFor("ann", "s") != own || f.ServerFor("eve", "s") != common {
		t.Fatal("ann alone should have this server, and keep it")
	}
	stop := f.Watch(&fleet.Client{Caller: "ann"}, "", func(_, _ *catalog.Listing) {}, func(*fleet.Server) {})
	if own.UnwantedAfter(0) || own.UnwantedAfter(time.Hour) {
		t.Error("it would stop under a client that listens")
	}
	if stop(); !own.UnwantedAfter(time.Hour) {
		t.Error("it would not stop")
	}
}
