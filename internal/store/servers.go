package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// What is stored about servers is sealed, because they repeat their credentials
// in instructions, descriptions and URIs.

// ServerMemory returns the JSON that was last saved about a server. What another
// secret key sealed is not found, and the server will say it again.
func (s *Store) ServerMemory(ctx context.Context, fingerprint string) ([]byte, error) {
	sealed, err := one[string](ctx, s.readers, `SELECT memory FROM server_memory WHERE fingerprint = $1`, fingerprint)
	if err != nil {
		return nil, err
	}
	memory, ok := s.Vault.Unseal(sealed, memoryBinding(fingerprint))
	if !ok {
		return nil, ErrNotFound
	}
	return memory, nil
}

// SaveServerMemory replaces the JSON about a server.
func (s *Store) SaveServerMemory(ctx context.Context, workspace, server, fingerprint string, memory []byte) error {
	return s.WriteInTurn(ctx, func(t *Tx) error {
		return t.exec(`INSERT INTO server_memory (workspace, server, fingerprint, memory) VALUES ($1, $2, $3, $4)
			ON CONFLICT (fingerprint) DO UPDATE SET workspace = excluded.workspace, server = excluded.server, memory = excluded.memory`,
			workspace, server, fingerprint, s.Vault.Seal(memory, memoryBinding(fingerprint)))
	})
}

func memoryBinding(fingerprint string) []byte { return []byte("server memory " + fingerprint) }

// ForgetServer deletes a server's memory, pins and secrets.
func (t *Tx) ForgetServer(workspace, server string) error {
	return errors.Join(
		t.exec(`DELETE FROM server_memory WHERE workspace = $1 AND server = $2`, workspace, server),
		t.exec(`DELETE FROM secrets WHERE workspace = $1 AND server = $2`, workspace, server),
		t.exec(`DELETE FROM pins WHERE workspace = $1 AND server = $2`, workspace, server))
}

// A PinsKey identifies a server's pins. Two config files that share the store may
// each have a server of one name, so its address counts too.
type PinsKey struct{ Workspace, Server, Address string }

func (k PinsKey) binding() []byte {
	return fmt.Appendf(nil, "pins %q %q %q", k.Workspace, k.Server, k.Address)
}

// Pins returns the JSON of a server's pins, or nil if it has none.
func (s *Store) Pins(ctx context.Context, k PinsKey) ([]byte, error) {
	return s.pins(ctx, s.readers, k)
}

// Pins is Store.Pins within the transaction.
func (t *Tx) Pins(k PinsKey) ([]byte, error) { return t.store.pins(t.ctx, t.tx, k) }

func (s *Store) pins(ctx context.Context, q querier, k PinsKey) ([]byte, error) {
	sealed, err := one[string](ctx, q, `SELECT body FROM pins WHERE workspace = $1 AND server = $2 AND address = $3`, k.Workspace, k.Server, k.Address)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return s.Unseal(sealed, k.binding())
}

// SavePins replaces a server's pins, of which a number wait for review.
func (t *Tx) SavePins(k PinsKey, waiting int, body []byte) error {
	return t.exec(`INSERT INTO pins (workspace, server, address, waiting, body) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (workspace, server, address) DO UPDATE SET waiting = excluded.waiting, body = excluded.body`,
		k.Workspace, k.Server, k.Address, waiting, t.store.Vault.Seal(body, k.binding()))
}

// WaitingPins returns the servers of a workspace that have changes to review, in order of name.
func (s *Store) WaitingPins(ctx context.Context, workspace string) ([]PinsKey, error) {
	return all(ctx, s.readers, func(rows *sql.Rows) (k PinsKey, err error) {
		err = rows.Scan(&k.Workspace, &k.Server, &k.Address)
		return k, err
	}, `SELECT workspace, server, address FROM pins WHERE workspace = $1 AND waiting > 0 ORDER BY server, address`, workspace)
}
