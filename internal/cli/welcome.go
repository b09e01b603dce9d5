package cli

import (
	"cmp"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/snippet"
	"github.com/mcpgateway/mcp-gateway/internal/version"
)

const noKeysYet = "No key is printed where it could end up in a log. `mcp-gateway keys create NAME` makes a client's, and with --gateway an administrator's."

// welcome says where the gateway is, and how to get in. The administrator's key is
// the environment's, or "".
func welcome(cmd *cobra.Command, f serveFlags, cfg *config.Config, gw *app.App, local address, adminKey string) error {
	printf(cmd, "mcp-gateway serves %s at %s/mcp\n", plural(len(cfg.Servers), "server"), local.Public)
	if len(cfg.Servers) == 0 && len(cfg.Skipped) > 0 {
		printf(cmd, "\n%s names only the gateway itself. If its servers were imported, leave --config out.\n", f.config)
	} else if len(cfg.Servers) == 0 {
		printf(cmd, "\nAdd servers in the console or to %s, or copy a client's with `mcp-gateway import FILE`. No restart is needed.\n", cmp.Or(f.config, "a file given as --config"))
	}
	if local.Open {
		printf(cmd, "\nAny program on this machine can use it. Paste this into your client's MCP config:\n\n%s\n\n", snippet.Generic(local.Public+"/mcp", ""))
	}
	if f.printKeys {
		return printKeys(cmd, gw, local, adminKey)
	}
	printf(cmd, "%s\nThe console is at %s/\n", noKeysYet, local.Public)
	return nil
}

// logWelcome is welcome for a gateway whose output a program reads.
func logWelcome(log *slog.Logger, cfg *config.Config, gw *app.App, local address) {
	log.Info("serving", "url", local.Public+"/mcp", "servers", len(cfg.Servers), "version", version.String())
	if !local.Open && !gw.Registry.Keys.EverIssued(identity.DefaultWorkspace) {
		log.Info(noKeysYet)
	}
}

// printKeys issues and prints the keys that a first run needs, and the way into the console.
func printKeys(cmd *cobra.Command, gw *app.App, local address, adminKey string) error {
	ctx, endpoint := cmd.Context(), local.Public+"/mcp"
	invite := func(key string) error {
		link, err := gw.FirstLink(ctx, key)
		if err == nil {
			printf(cmd, "Open the console (this link works once, within an hour): %s\n\n", link)
		}
		return err
	}
	if local.Open {
		return invite(cmp.Or(adminKey, local.Key))
	}
	root, err := gw.Admin.Root(identity.Builtin("first run", identity.Admin), "")
	if err != nil {
		return err
	}
	keys := &gw.Registry.Keys
	first := !keys.EverIssued(identity.DefaultWorkspace)
	if first {
		workspace, err := root.In(identity.DefaultWorkspace)
		if err != nil {
			return err
		}
		key, err := workspace.CreateKey(ctx, admin.KeyRequest{RootKeyRequest: admin.RootKeyRequest{Name: "first"}})
		if err != nil {
			return err
		}
		printf(cmd, "\nClient key (shown only now): %s\n\nPaste this into your client's MCP config:\n\n%s\n\n", key.Secret, snippet.Generic(endpoint, key.Secret))
	} else {
		printf(cmd, "Clients need a key. `mcp-gateway keys create NAME` makes another.\n")
	}
	if adminKey == "" && !keys.EverIssued("") {
		key, err := root.CreateKey(ctx, admin.RootKeyRequest{Name: "administrator"})
		if err != nil {
			return err
		}
		first, adminKey = true, key.Secret
		printf(cmd, "Administrator's key, for the console and the API (shown only now): %s\n\n", adminKey)
	}
	if first {
		return invite(cmp.Or(adminKey, local.Key))
	}
	printf(cmd, "The console is at %s/\n", local.Public)
	return nil
}
