package cli

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/version"
)

const (
	defaultListen    = "127.0.0.1:8080"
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

func noFileArgument(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument; a config file is given as --config FILE", cmd.Name())
	}
	return nil
}

func configFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "config", config.DefaultPath(), "our YAML, or an MCP client's own JSON or TOML `file`")
}

func addressFlags(cmd *cobra.Command, listen, publicURL *string) {
	cmd.Flags().StringVar(listen, "listen", defaultListen, "`address` that the gateway listens on")
	cmd.Flags().StringVar(publicURL, "public-url", "", "`URL` by which clients reach the gateway, if not that address")
}

// splitListen reads the address in a flag. A port alone is on loopback.
func splitListen(flag, address string) (host, port string, err error) {
	if _, err := strconv.Atoi(address); err == nil {
		return "127.0.0.1", address, nil
	}
	if host, port, err = net.SplitHostPort(address); err != nil {
		return "", "", usagef("%s must be like %s: %w", flag, defaultListen, err)
	}
	return host, port, nil
}

// listen opens the listener. If keyless names what asks for no key there, it must be on loopback.
func listen(address, keyless string) (net.Listener, error) {
	return listenFor("--listen", address, keyless)
}

func listenFor(flag, address, keyless string) (net.Listener, error) {
	host, port, err := splitListen(flag, address)
	if err != nil {
		return nil, err
	}
	resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, usagef("%s: %w", flag, err)
	}
	if keyless != "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s needs a loopback address, and %s is open to the network", keyless, address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}

// ownURLs returns the gateway's base URLs: the local one, then any public one.
func ownURLs(address, publicURL string) ([]string, error) {
	host, port, err := splitListen("--listen", address)
	if err != nil {
		return nil, err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	urls := []string{"http://" + net.JoinHostPort(host, port)}
	if publicURL == "" {
		return urls, nil
	}
	u, err := egress.ParseURL(publicURL)
	if err != nil || u.User != nil || u.RawQuery != "" {
		return nil, usagef("--public-url must be like https://mcp.example.com")
	}
	return append(urls, u.Scheme+"://"+u.Host+strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/mcp")), nil
}

func serve(cmd *cobra.Command, f serveFlags) error {
	if _, set := os.LookupEnv("MCP_GATEWAY_DATABASE"); f.database == "" && (set || cmd.Flags().Changed("database")) {
		// As from an empty secret. Each replica would keep a store of its own, and lose it.
		return usagef("--database or MCP_GATEWAY_DATABASE is empty; give PostgreSQL's URL, or leave it out to use SQLite")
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
	listener, err := listen(f.listen, keyless)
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
		if edge.Metrics, err = listenFor("--metrics-listen", f.edge.metrics, ""); err != nil {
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
	if holder := gw.Registry.Keys.Holder(adminKey); holder != nil && holder.Workspace != "" {
		return fmt.Errorf("%s holds a client's key or a workspace's, which would let its holder administer the gateway; choose another", adminKeyVariable)
	} else if adminKey != "" && len(adminKey) < minExposedKey && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		return fmt.Errorf("%s must have at least %d characters on an address that is open to the network; `openssl rand -hex 16` makes one", adminKeyVariable, minExposedKey)
	} else if adminKey != "" && holder == nil { // a stored one stays revocable
		gw.Registry.Keys.Accept(adminKey, identity.Builtin("environment", identity.Admin))
	}

	if !cmd.Flags().Changed("print-keys") && (f.database != "" || f.log.format == "json") {
		f.printKeys = false // its output is a service's log
	}
	if f.log.format == "json" && !f.printKeys {
		log.Info("serving", "url", local.Public+"/mcp", "servers", len(cfg.Servers), "version", version.String())
		if !f.noAuth && !gw.Registry.Keys.EverIssued(identity.DefaultWorkspace) {
			log.Info(noKeysYet)
		}
	} else if err := welcome(cmd, f, cfg, gw, local, adminKey); err != nil {
		return err
	}
	if err := gw.Start(cmd.Context(), cfg); err != nil {
		return err
	}
	return gw.Serve(cmd.Context(), listener)
}
