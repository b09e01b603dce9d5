package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/mcpgateway/mcp-gateway/internal/vault"
)

var errDamaged = errors.New("a sealed value in the store does not open: it was damaged or moved")

// Unseal opens a stored value. The secret key is known to be the right one.
func (s *Store) Unseal(sealed string, binding []byte) ([]byte, error) {
	if data, ok := s.Vault.Unseal(sealed, binding); ok {
		return data, nil
	}
	return nil, errDamaged
}

var checkBinding = []byte("secret key check")

// openVault refuses any key but the one that the store was first opened with.
// Going on would lose every credential, and seal new ones under a second key.
// It runs before any migration, so that a refusal changes nothing.
func (s *Store) openVault(ctx context.Context) error {
	var sealed string
	exists := `SELECT name FROM sqlite_schema WHERE name = 'secret_key_check'`
	if s.Shared() {
		if exists = `SELECT 'it does' WHERE to_regclass('secret_key_check') IS NOT NULL`; os.Getenv(vault.KeyVariable) == "" {
			return fmt.Errorf("PostgreSQL needs the secret key in %s, the same for every replica; `openssl rand -base64 32` makes one", vault.KeyVariable)
		}
	}
	_, err := one[string](ctx, s.readers, exists)
	if err == nil {
		sealed, err = one[string](ctx, s.readers, `SELECT sealed FROM secret_key_check`)
	}
	first := errors.Is(err, ErrNotFound)
	if err != nil && !first {
		return err
	}
	s.Vault, err = vault.Open(s.dir, first)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("its secret key is missing; put it beside the store as secret.key, or in %s", vault.KeyVariable)
	} else if err != nil || first {
		return err
	}
	if _, ok := s.Vault.Unseal(sealed, checkBinding); !ok {
		return fmt.Errorf("it was sealed under another secret key than the one in %s; put the right key there", s.Vault.Source)
	}
	return nil
}

// bindVault ties a store that has no secret key yet to this one.
func (s *Store) bindVault(ctx context.Context) error {
	return s.exec(ctx, `INSERT INTO secret_key_check (sealed) SELECT $1 WHERE NOT EXISTS (SELECT 1 FROM secret_key_check)`, s.Vault.Seal(nil, checkBinding))
}
