package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

const (
	databaseVariable = "MCP_GATEWAY_DATABASE"
	newKeyVariable   = "MCP_GATEWAY_NEW_SECRET_KEY"
)

// refuseDatabase stops a command for one person's own gateway, which would
// otherwise work on SQLite while its user thinks of PostgreSQL.
func refuseDatabase() error {
	if os.Getenv(databaseVariable) != "" {
		return fmt.Errorf("%s is set, but `mcp-gateway stdio` and its logins keep their own store in --data; unset it, or connect to a gateway that serves", databaseVariable)
	}
	return nil
}

func storeCommand() *cobra.Command {
	return group("store", "Move a stopped gateway's store, or rotate its secret key",
		offline("move", "Copy the SQLite store in --data into an empty PostgreSQL database", "", moveStore),
		offline("rotate-key", "Seal the store under a new secret key", `

The new key is the one in `+newKeyVariable+`. Without that, a key in secret.key is
replaced by a random one. People and their clients must then sign in again.`, rotateKey))
}

// offline returns a command that has a store to itself.
func offline(use, short, more string, run func(*cobra.Command, store.Place) error) *cobra.Command {
	var at store.Place
	cmd := &cobra.Command{
		Use: use, Short: short, Long: short + ".\nStop every gateway that uses the store first." + more,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 { // cobra would quote it, password and all
				return fmt.Errorf("%s takes no argument; a database is given as --database URL", use)
			}
			return refuseEmptyFlags(cmd)
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd, at) },
	}
	dataFlag(cmd, &at.Dir)
	cmd.Flags().StringVar(&at.Database, "database", "", "`URL` of the PostgreSQL database")
	return cmd
}

func moveStore(cmd *cobra.Command, at store.Place) error {
	if at.Database == "" {
		return usagef("name the PostgreSQL to move to, with --database or %s", databaseVariable)
	}
	moved, err := at.Move(cmd.Context())
	if err != nil {
		return err
	}
	key := "what is in the file " + moved.KeySource
	if moved.KeySource == vault.KeyVariable {
		key = "what it is now"
	}
	printf(cmd, `Copied %s into PostgreSQL. The store in %s is still there, and gets no later change.

Start each replica with --database, and with %s set to
%s. That key is not in the database, which does not open without it.
`, plural(int(moved.Rows), "row"), at.Dir, vault.KeyVariable, key)
	return nil
}

func rotateKey(cmd *cobra.Command, at store.Place) (err error) {
	var next *vault.Vault
	if encoded := os.Getenv(newKeyVariable); encoded != "" {
		if next, err = vault.New(newKeyVariable, encoded); err != nil {
			return err
		}
	}
	done, err := at.Rotate(cmd.Context(), next, audit.Reseal)
	if errors.Is(err, store.ErrWrongKey) && next != nil { // an earlier run may have been cut off after its commit
		at.Vault = next
		if s, err := at.Open(cmd.Context()); err == nil {
			printf(cmd, "The store has the new key already. Put it in %s.\n", vault.KeyVariable)
			return s.Close()
		}
	}
	if errors.Is(err, store.ErrNoNextKey) {
		return fmt.Errorf("%w in %s; make one with `openssl rand -base64 32`, and keep it safe first", err, newKeyVariable)
	} else if err != nil {
		return err
	}
	where := at.Dir
	if at.Database != "" {
		where = "PostgreSQL"
	}
	printf(cmd, "Sealed %s in %s under the new key.\n", plural(done.Resealed, "value"), where)
	if done.Unreadable > 0 {
		printf(cmd, "Left %s that the old key did not open either.\n", plural(done.Unreadable, "value"))
	}
	if done.Retired != "" {
		printf(cmd, "\nThe new key is in %s.\nEarlier backups need the old one, which is now in %s.\n", done.KeySource, done.Retired)
	} else {
		printf(cmd, "\nPut the new key in %s wherever the gateway runs. Earlier backups need the old one.\n", vault.KeyVariable)
	}
	printf(cmd, `
Keys, registered clients and accounts on servers still work. OAuth tokens that the gateway
issued, browser sessions and task IDs do not, so people and their clients sign in again.
`)
	return nil
}
