// Package app puts the gateway together from its parts, and keeps it in step
// with its config file.
package app

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/endpoint"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// Options say what to run.
type Options struct {
	Config config.Source
	// ConfigOptional lets the file be missing, and come later.
	ConfigOptional bool
	// Local means that the only client is the user who wrote the file, so its
	// roots may reach every command.
	Local bool
	Data  string
	Log   *slog.Logger
}

// An App is a running gateway.
type App struct {
	Fleet    *fleet.Fleet
	Endpoint *endpoint.Endpoint
	Keys     *identity.Keyring

	opts        Options
	store       *store.Store
	gate        atomic.Pointer[endpoint.Gate]
	configError atomic.Pointer[string]
	stop        context.CancelFunc
	watching    sync.WaitGroup
}

// Open reads the config and the store. No server runs until Start.
func Open(ctx context.Context, opts Options) (*App, *config.Config, error) {
	cfg, err := opts.Config.Load()
	if errors.Is(err, fs.ErrNotExist) && opts.ConfigOptional {
		cfg = config.Default()
	} else if err != nil {
		return nil, nil, err
	}
	a := &App{opts: opts, stop: func() {}}
	if a.store, err = store.Open(ctx, opts.Data); err != nil {
		return nil, nil, err
	}
	if a.Keys, err = identity.Load(ctx, a.store); err != nil {
		a.store.Close()
		return nil, nil, err
	}
	a.Fleet = fleet.New(a.store, opts.Log)
	a.Endpoint = endpoint.New(gateway.New(a.Fleet), a.store, a.store.Vault, opts.Log)
	return a, cfg, nil
}

// Start starts the servers in the background, and follows the file's edits.
func (a *App) Start(cfg *config.Config) {
	a.apply(cfg)
	var ctx context.Context
	ctx, a.stop = context.WithCancel(context.Background())
	a.watching.Go(func() {
		a.opts.Config.Watch(ctx, func(edited *config.Config, err error) {
			if err != nil {
				a.configError.Store(new(err.Error()))
				a.opts.Log.Error("the config was not reloaded, and the running one stays", "error", err)
				return
			}
			if recovered := a.configError.Swap(nil) != nil; recovered || !edited.Equal(cfg) {
				a.opts.Log.Info("config reloaded", "servers", len(edited.Servers))
				cfg = edited
				a.apply(cfg)
			}
		})
	})
}

func (a *App) apply(cfg *config.Config) {
	for _, sentence := range cfg.Skipped {
		a.opts.Log.Info(sentence)
	}
	if a.opts.Local {
		local := *cfg
		local.Servers = slices.Clone(cfg.Servers)
		for i := range local.Servers {
			local.Servers[i].Roots = true
		}
		cfg = &local
	}
	a.gate.Store(endpoint.NewGate(a.opts.Config.Self, cfg.AllowedHosts, cfg.AllowedOrigins))
	a.Endpoint.SetMaxMessageSize(cfg.MaxMessageSize)
	a.Fleet.Apply(cfg)
}

// ConfigError says why the file's latest edit was not applied, or is "".
func (a *App) ConfigError() string {
	if text := a.configError.Load(); text != nil {
		return *text
	}
	return ""
}

// Close stops everything, and waits until every child process has gone.
func (a *App) Close() error {
	a.stop()
	a.watching.Wait()
	a.Endpoint.Close()
	a.Fleet.Close()
	return a.store.Close()
}
