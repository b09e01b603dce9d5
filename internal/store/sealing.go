package store

import (
	"context"
	"errors"
	"fmt"
)

var errDamaged = errors.New("a sealed value in the store does not open: it was damaged or moved")

// Unseal opens a stored value. The secret key is known to be the right one.
func (s *Store) Unseal(sealed string, binding []byte) ([]byte, error) {
	if data, ok := s.Vault.Unseal(sealed, binding); ok {
		return data, nil
	}
	return nil, errDamaged
}

// checkSecretKey refuses any key but the one that the store was first opened
// with. Going on would lose every credential, and seal new ones under a second key.
func (s *Store) checkSecretKey(ctx context.Context) error {
	binding := []byte("secret key check")
	return s.Write(ctx, func(t *Tx) error {
		sealed, err := one[string](ctx, t.tx, `SELECT sealed FROM secret_key_check`)
		if errors.Is(err, ErrNotFound) {
			return t.exec(`INSERT INTO secret_key_check (sealed) VALUES ($1)`, s.Vault.Seal(nil, binding))
		} else if _, ok := s.Vault.Unseal(sealed, binding); err == nil && !ok {
			return fmt.Errorf("the store was sealed under another secret key than the one in %s; put the right key there", s.Vault.Source)
		}
		return err
	})
}
