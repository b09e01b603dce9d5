package store

import (
	"errors"
	"fmt"
	"io/fs"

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

// openVault refuses any key but the one that sealed the check, unless the store has
// none yet. Going on would lose every credential, and seal new ones under a second key.
func (s *Store) openVault(check string) (err error) {
	if s.Vault == nil {
		if s.Vault, err = vault.Open(s.dir, check == ""); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("its secret key is missing; put it beside the store as secret.key, or in %s", vault.KeyVariable)
		} else if err != nil {
			return err
		}
		// A rotation may have stopped between the store and the key's file.
		if next, err := s.Vault.Successor(); err == nil && opens(next, check) {
			if _, err := s.Vault.Retire(); err != nil {
				return err
			}
			s.Vault = next
		}
	}
	if check == "" {
		return nil
	}
	return s.checkKey(check)
}

// ErrWrongKey means that the store was sealed under another secret key.
var ErrWrongKey = errors.New("it was sealed under another secret key")

func (s *Store) checkKey(check string) error {
	if !opens(s.Vault, check) {
		return fmt.Errorf("%w than the one in %s; put the right key there", ErrWrongKey, s.Vault.Source)
	}
	return nil
}

func opens(v *vault.Vault, check string) bool {
	_, ok := v.Unseal(check, checkBinding)
	return ok
}
