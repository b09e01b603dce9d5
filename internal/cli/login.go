package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/signin"
)

const (
	clientKeyVariable = "MCP_GATEWAY_KEY"
	loginTimeout      = 10 * time.Minute
)

func loginCommand() *cobra.Command {
	return accountCommand("login SERVER", "Connect your account on a server that uses OAuth", func(r *remote, server string) error {
		before, err := r.account(http.MethodGet, server, "?check")
		if errors.Is(err, errNoKey) {
			return r.say("Open this page to connect your account:\n\n  %s", r.accountPage(server))
		} else if err != nil {
			return err
		}
		printf(r.cmd, "Open this link to connect your account:\n\n  %s\n\nWaiting for that…\n", before.Link)
		return r.awaitLogin(server, before)
	})
}

func (r *remote) awaitLogin(server string, before signin.Account) error {
	for deadline := time.Now().Add(loginTimeout); time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
		switch now, err := r.account(http.MethodGet, server, ""); {
		case r.cmd.Context().Err() != nil:
			return errors.New("interrupted before a login was made")
		case err != nil:
			return err
		case now.Connected && !now.Since.Equal(before.Since):
			return r.say("Connected. Running clients get the tools of %q by themselves.", server)
		case now.Failed != nil && (before.Failed == nil || !now.Failed.At.Equal(before.Failed.At)):
			return fmt.Errorf("the login failed: %s", oneLine(now.Failed.Why))
		}
	}
	return fmt.Errorf("no login was made within %v", loginTimeout)
}

func logoutCommand() *cobra.Command {
	return accountCommand("logout SERVER", "Disconnect your account on a server", func(r *remote, server string) error {
		if _, err := r.account(http.MethodDelete, server, ""); errors.Is(err, errNoKey) {
			return fmt.Errorf("nothing was disconnected: %w; set it, or disconnect at %s", err, r.accountPage(server))
		} else if err != nil {
			return err
		}
		return r.say("Logged out. The gateway now has no account of yours on %q.", server)
	})
}

// accountCommand returns a command that acts as a client of a gateway. If none
// is serving, it runs one for that long, as the user of stdio.
func accountCommand(use, short string, run func(r *remote, server string) error) *cobra.Command {
	var path, address string
	var forStdio bool
	cmd := manage(use, short, func(r *remote, args []string) error {
		if !forStdio {
			r.URL = r.flag("url")
			if r.URL == "" {
				r.address, _ = announced(r.flag("data"))
			}
		}
		r.Key = strings.TrimSpace(os.Getenv(clientKeyVariable))
		if r.URL == "" {
			if err := refuseDatabase(); err != nil {
				return err
			}
			if !forStdio {
				printf(r.cmd, "No gateway is serving, so this is about the account that `mcp-gateway stdio` uses.\n")
			}
			if err := r.serveLogin(path, address, args[0]); err != nil {
				return err
			}
		}
		if err := r.dial(); err != nil {
			return err
		}
		return run(r, args[0])
	})
	cmd.Long = short + ".\n\nWith a running gateway, the account is that of the client key in " + clientKeyVariable + ", or of whoever signs in\n" +
		"on the page. With none, or with --stdio, it is the account that `mcp-gateway stdio` uses."
	configFlag(cmd, &path)
	cmd.Flags().BoolVar(&forStdio, "stdio", false, "the account of `mcp-gateway stdio`, even if a gateway is serving")
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:0", "loopback `address` for the browser to return to; a pre-registered client needs a fixed one")
	cmd.Flags().Lookup("url").Usage = "base `URL` of a gateway elsewhere"
	cmd.Flags().Lookup("json").Hidden = true
	cmd.MarkFlagsMutuallyExclusive("stdio", "url")
	return cmd
}

// serveLogin serves the pages for one server's login, and nothing else.
func (r *remote) serveLogin(path, address, server string) error {
	listener, err := listen("--listen", address, "a login")
	if err != nil {
		return err
	}
	r.cleanups = append(r.cleanups, func() { listener.Close() })
	r.URL = "http://" + listener.Addr().String()
	gw, cfg, err := app.Open(r.cmd.Context(), app.Options{
		Config: config.Source{Path: path, Self: []string{r.URL}}, ConfigOptional: !r.cmd.Flags().Changed("config"),
		Local: true, Untraced: true, Only: server, Data: r.flag("data"),
		Log: slog.New(slog.NewTextHandler(r.cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError})),
	})
	if err != nil {
		return err
	}
	r.cleanups = append(r.cleanups, func() { gw.Close() })
	if err := gw.Start(r.cmd.Context(), cfg); err != nil {
		return err
	}
	r.cleanups = append(r.cleanups, gw.ServeLogins(listener))
	return nil
}

var errNoKey = errors.New(clientKeyVariable + " holds no client key")

func (r *remote) account(method, server, query string) (signin.Account, error) {
	r.prefix = "/oauth"
	a, err := call[signin.Account](r, method, at("/accounts", server)+query, nil)
	if refused, ok := errors.AsType[*api.Problem](err); ok && r.Key == "" && refused.Status == http.StatusUnauthorized {
		err = errNoKey
	}
	return a, err
}

// accountPage is under the gateway's public URL, which its forms and cookies are for.
func (r *remote) accountPage(server string) string {
	r.prefix = "/.well-known"
	self, _ := call[oauth.Provider](r, http.MethodGet, "/oauth-authorization-server", nil)
	return cmp.Or(oneLine(self.Issuer), r.URL) + at(at("/connect", cmp.Or(r.workspace, identity.DefaultWorkspace)), server)
}
