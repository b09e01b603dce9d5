package cli

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/admin"
	"github.com/mcpgateway/mcp-gateway/internal/api"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

var keyIDs = namesFrom("{ws}/keys", func(a api.Keys) []identity.Key { return a.Keys }, func(k identity.Key) string { return k.ID })

func keysCommand() *cobra.Command {
	var req admin.KeyRequest
	var isAdmin bool
	create := manage("create NAME", "Make a key, and show it once", func(r *remote, args []string) error {
		req.Name = args[0]
		if isAdmin && r.flag("gateway") != "true" {
			req.Role = identity.Admin
		}
		return show(r, http.MethodPost, r.owner("{ws}/keys"), req, func(key admin.NewKey) error { return r.say("%s", key.Secret) })
	})
	create.Flags().BoolVar(&isAdmin, "admin", false, "make a key that administers the workspace, and does not work on /mcp")
	create.Flags().StringVar(&req.Member, "member", "", "the `member` whose key it is")
	create.Flags().StringSliceVar(&req.Groups, "groups", nil, "`groups` for rules to match, beside the member's")
	create.Flags().StringVar(&req.Toolset, "toolset", "", "the `toolset` that it is limited to")
	create.Flags().Var(textFlag{&req.ExpiresIn}, "expires", "how long it works, as a `duration` such as 30d")
	limitFlags(create, &req.Limit)
	completeFlag(create, "member", memberNames)
	completeFlag(create, "toolset", toolsetNames)

	list := manage("list", "List the keys that have not been revoked", func(r *remote, _ []string) error {
		return show(r, http.MethodGet, r.owner("{ws}/keys"), nil, func(all api.Keys) error {
			return printTable(r.cmd, "key", all.Keys, "ID NAME ROLE CLIENT MEMBER GROUPS TOOLSET CREATED EXPIRES", func(k identity.Key) []string {
				expires := when(k.Expires)
				if k.Expired() {
					expires = "expired"
				}
				return []string{k.ID, k.Name, string(k.Role), k.Client, k.Member, commas(k.Groups), k.Toolset, when(k.Created), expires}
			})
		})
	})
	revoke := completeFirst(keyIDs, manage("revoke KEY", "End a key at once, given its ID, its name or the key itself", func(r *remote, args []string) error {
		id, err := r.keyID(args[0])
		if err != nil {
			return err
		}
		return r.remove(at(r.owner("{ws}/keys"), id), "Revoked the key", id)
	}))
	for _, cmd := range []*cobra.Command{create, list, revoke} {
		gatewayFlag(cmd, "of the gateway's administrators, instead of a workspace's")
	}
	return group("keys", "Manage keys", create, list, revoke)
}

// keyID also takes a key's name, or its secret, as when that has leaked.
func (r *remote) keyID(given string) (string, error) {
	if strings.HasPrefix(given, "mcpg_") {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(given))), nil // which stands for its ID, and is safe in a URL
	}
	all, err := call[api.Keys](r, http.MethodGet, r.owner("{ws}/keys"), nil)
	named := slices.DeleteFunc(all.Keys, func(k identity.Key) bool { return k.ID != given && (k.Name != given || k.Parent != "") })
	if len(named) > 1 {
		return "", fmt.Errorf("%d keys have that name; give the ID of one", len(named))
	} else if len(named) == 1 {
		return named[0].ID, nil
	}
	return given, err
}
