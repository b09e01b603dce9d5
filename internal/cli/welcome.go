package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/app"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/snippet"
)

// welcome issues and prints the keys that a first run needs, and the way into the
// console. The administrator's key is the environment's, or "".
func welcome(cmd *cobra.Command, gw *app.App, local address, adminKey string) error {
	ctx, endpoint := cmd.Context(), local.Public+"/mcp"
	invite := func(key string) {
		printf(cmd, "Open the console (this link works once, within an hour): %s\n\n", gw.FirstLink(key))
	}
	if local.Open {
		printf(cmd, "\nAny program on this machine can use it. Paste this into your client's MCP config:\n\n%s\n\n", snippet.Generic(endpoint, ""))
		invite(cmp.Or(adminKey, local.Key))
		return nil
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
		invite(cmp.Or(adminKey, local.Key))
	} else {
		printf(cmd, "The console is at %s/\n", local.Public)
	}
	return nil
}
