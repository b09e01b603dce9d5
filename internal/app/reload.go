package app

import (
	"context"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/endpoint"
)

// follow applies each edit of the config file, until ctx ends.
func (a *App) follow(ctx context.Context, running *config.Config) {
	a.opts.Config.Watch(ctx, func(edited *config.Config, err error) {
		if err == nil {
			if a.configError.Load() == nil && edited.Equal(running) {
				return
			}
			a.opts.Log.Info("config reloaded", "servers", len(edited.Servers))
			err = a.Registry.Declare(ctx, a.adapt(edited))
		}
		if err != nil {
			a.configError.Store(new(err.Error()))
			a.opts.Log.Error("the config was not reloaded, and the running one stays", "error", err)
			return
		}
		running = edited
		a.configure(running)
		a.configError.Store(nil)
	})
}

// adapt lets a local user's roots reach every command.
func (a *App) adapt(cfg *config.Config) *config.Config {
	if !a.opts.Local {
		return cfg
	}
	local := *cfg
	local.Servers = slices.Clone(cfg.Servers)
	for i := range local.Servers {
		local.Servers[i].Roots = true
	}
	return &local
}

// configure applies the settings that belong to no workspace.
func (a *App) configure(cfg *config.Config) {
	for _, sentence := range cfg.Skipped {
		a.opts.Log.Info(sentence)
	}
	a.tracing.Configure(cfg.Egress)
	a.gate.Store(endpoint.NewGate(a.opts.Config.Self, cfg.AllowedHosts, cfg.AllowedOrigins))
	a.endpoint.SetMaxMessageSize(cfg.MaxMessageSize)
	if a.signIn != nil {
		a.signIn.Configure(cfg)
	}
}

// ConfigError says why the file's latest edit was not applied, or is "".
func (a *App) ConfigError() string {
	if text := a.configError.Load(); text != nil {
		return *text
	}
	return ""
}
