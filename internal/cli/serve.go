package cli

import (
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

const (
	adminKeyVariable = "MCP_GATEWAY_ADMIN_KEY"
	minExposedKey    = 16 // since guesses are not throttled
)

type serveFlags struct {
	config, listen, data, database, publicURL string
	noAuth, printKeys                         bool
	edge                                      edgeFlags
	log                                       logFlags
	drainDelay                                time.Duration
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the configured servers over HTTP",
		Args:  noFileArgument,
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.log.report(cmd, serve(cmd, f)) },
	}
	configFlag(cmd, &f.config)
	addressFlags(cmd, &f.listen, &f.publicURL)
	dataFlag(cmd, &f.data)
	cmd.Flags().StringVar(&f.database, "database", "", "`URL` of the PostgreSQL that replicas share, instead of SQLite in --data")
	cmd.Flags().DurationVar(&f.drainDelay, "drain-delay", 0, "how long to go on serving after SIGTERM, for a load balancer to notice /readyz")
	cmd.Flags().BoolVar(&f.noAuth, "no-auth", false, "let clients use /mcp without a key (loopback only)")
	cmd.Flags().BoolVar(&f.printKeys, "print-keys", true, "make and print a first run's keys; off by default with --database or --log-format json")
	f.edge.register(cmd)
	f.log.register(cmd)
	return cmd
}

func serve(cmd *cobra.Command, f serveFlags) error {
	if _, set := os.LookupEnv(databaseVariable); f.database == "" && (set || cmd.Flags().Changed("database")) {
		// As from an empty secret. Each replica would keep a store of its own, and lose it.
		return usagef("--database or %s is empty; give PostgreSQL's URL, or leave it out to use SQLite", databaseVariable)
	}
	keyless := ""
	if f.noAuth {
		keyless = "--no-auth"
	}
	log := f.log.open(cmd)
	edge, err := f.edge.read(log)
	if err != nil {
		return err
	}
	listener, err := listen("--listen", f.listen, keyless)
	if err != nil {
		return err
	}
	defer listener.Close()
	urls, err := ownURLs(listener.Addr().String(), f.publicURL)
	if err != nil {
		return err
	}
	direct := urls[0]
	if edge.Certificate != nil {
		if edge.Plain, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		defer edge.Plain.Close()
		direct, urls = "http://"+edge.Plain.Addr().String(), secured(urls, edge.Certificate)
	}
	if f.edge.metrics != "" {
		if edge.Metrics, err = listen("--metrics-listen", f.edge.metrics, ""); err != nil {
			return err
		}
		defer edge.Metrics.Close()
		log.Info("metrics are served", "address", edge.Metrics.Addr().String())
	}

	gw, cfg, err := app.Open(cmd.Context(), app.Options{
		Config: config.Source{Path: f.config, Self: urls}, ConfigOptional: !cmd.Flags().Changed("config"),
		NoAuth: f.noAuth, Data: f.data, Database: f.database, DrainDelay: f.drainDelay, Edge: edge, Log: log,
	})
	if err != nil {
		return err
	}
	defer gw.Close()
	local := localAddress(direct, &gw.Registry.Keys)
	local.Public, local.Open = urls[len(urls)-1], f.noAuth
	withdraw, err := announce(cmd.Context(), f.data, local)
	if err != nil {
		return err
	}
	defer withdraw()
	adminKey := strings.TrimSpace(os.Getenv(adminKeyVariable))
	if err := acceptAdminKey(&gw.Registry.Keys, adminKey, listener); err != nil {
		return err
	}
	if !cmd.Flags().Changed("print-keys") && (f.database != "" || f.log.format == "json") {
		f.printKeys = false // its output is a service's log
	}
	if f.log.format == "json" && !f.printKeys {
		logWelcome(log, cfg, gw, local)
	} else if err := welcome(cmd, f, cfg, gw, local, adminKey); err != nil {
		return err
	}
	if err := gw.Start(cmd.Context(), cfg); err != nil {
		return err
	}
	return gw.Serve(cmd.Context(), listener)
}

// acceptAdminKey makes the environment's key, if there is one, a gateway administrator's.
func acceptAdminKey(keys *identity.Keyring, key string, listener net.Listener) error {
	holder := keys.Holder(key)
	exposed := !listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	switch {
	case key == "":
	case holder != nil && holder.Workspace != "":
		return fmt.Errorf("%s holds a client's key or a workspace's, which would let its holder administer the gateway; choose another", adminKeyVariable)
	case exposed && len(key) < minExposedKey:
		return fmt.Errorf("%s must have at least %d characters on an address that is open to the network; `openssl rand -hex 16` makes one", adminKeyVariable, minExposedKey)
	case holder == nil: // a stored one stays revocable
		keys.Accept(key, identity.Builtin("environment", identity.Admin))
	}
	return nil
}
