// Package app puts the gateway together from its parts, and keeps it in step
// with its config file.
package app

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/cluster"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/endpoint"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/signin"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/telemetry"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// Options say what to run.
type Options struct {
	Config config.Source
	// ConfigOptional lets the file be missing, and come later.
	ConfigOptional bool
	// Local means that the only client is the user who wrote the file. So only the
	// default workspace runs, and the client's roots may reach every command.
	Local bool
	// Only, unless "", is the one server to run.
	Only string
	// NoAuth opens /mcp to whoever reaches it, as the local user.
	NoAuth bool
	// LoginCommand is as in gateway.Logins, for a gateway that has no URL.
	LoginCommand func(server string) string

	Edge Edge
	// Untraced ignores the OTEL_* variables, for a gateway that serves no calls.
	Untraced bool

	Data string
	// Database, unless "", is the URL of the PostgreSQL that holds the store instead of Data.
	Database string
	// DrainDelay is how long it goes on serving, though not ready, once it is told to stop.
	DrainDelay time.Duration
	Log        *slog.Logger
}

// An App is a gateway.
type App struct {
	Registry *workspace.Registry
	Admin    *admin.Service

	opts        Options
	endpoint    *endpoint.Endpoint
	cluster     *cluster.Cluster // nil on SQLite
	stopping    atomic.Bool
	signIn      *signin.Service // nil if the gateway has no URL
	metrics     *telemetry.Metrics
	tracing     telemetry.Tracing
	gate        atomic.Pointer[endpoint.Gate]
	configError atomic.Pointer[string]
	stop        context.CancelFunc
	watching    sync.WaitGroup
}

// Open reads the config and the store. No server runs until Start, and no call
// waits for a login once ctx has ended.
func Open(ctx context.Context, opts Options) (*App, *config.Config, error) {
	cfg, err := opts.Config.Load()
	if errors.Is(err, fs.ErrNotExist) && opts.ConfigOptional {
		cfg = config.Default()
	} else if err != nil {
		return nil, nil, err
	}
	s, err := store.Place{Dir: opts.Data, Database: opts.Database}.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	records := audit.Open(s, opts.Log)
	a := &App{opts: opts, stop: func() {}}
	a.Admin = &admin.Service{ConfigError: a.ConfigError}
	logins := gateway.Logins{Command: opts.LoginCommand, Open: ctx}
	if urls := opts.Config.Self; len(urls) > 0 {
		a.signIn = &signin.Service{Base: urls[len(urls)-1], Open: opts.NoAuth || opts.Local, Admin: a.Admin, Log: opts.Log}
		logins.Link = a.signIn.Link
	}
	if !opts.Untraced {
		a.tracing = telemetry.StartTracing(cfg.Egress, opts.Log)
	}
	if a.Registry, err = workspace.Open(ctx, s, records, opts.Log, logins, a.tracing.Tracer); err != nil {
		a.tracing.Close()
		return nil, nil, errors.Join(err, records.Close(), s.Close())
	}
	a.Admin.Registry = a.Registry
	if a.signIn != nil {
		a.Registry.Keys.Tokens = a.signIn.Identify
	}
	a.endpoint = endpoint.New(s, opts.Log)
	if s.Shared() {
		a.cluster = cluster.New(s, opts.Log)
		a.endpoint.Join(a.cluster)
	}
	a.metrics = a.newMetrics()
	return a, cfg, nil
}

// Start starts the servers in the background, and follows the file's edits.
func (a *App) Start(ctx context.Context, cfg *config.Config) error {
	serves := func(workspace string) bool { return !a.opts.Local || workspace == identity.DefaultWorkspace }
	if err := a.Registry.Start(ctx, a.adapt(cfg), serves, a.opts.Only); err != nil {
		return err
	}
	a.configure(cfg)
	ctx, a.stop = context.WithCancel(context.Background())
	a.watching.Go(func() { a.follow(ctx, cfg) })
	return nil
}

// FirstLink returns a link that opens the console once, with an administrator's key.
func (a *App) FirstLink(ctx context.Context, key string) (string, error) {
	return a.signIn.FirstLink(ctx, key)
}

// ServeStdio serves one client of the default workspace, until its input or ctx ends.
func (a *App) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	guest, err := a.Registry.Guest(identity.Builtin("stdio", identity.Client))
	if err != nil {
		return err
	}
	return a.endpoint.ServeStdio(ctx, guest, in, out)
}

// Close stops everything, and waits until every child process has gone.
func (a *App) Close() error {
	a.stop()
	a.watching.Wait()
	a.endpoint.Close()
	if a.signIn != nil {
		a.signIn.Close()
	}
	a.Registry.Close()
	defer a.tracing.Close()
	return errors.Join(a.Registry.Audit.Close(), a.Registry.Store.Close())
}
