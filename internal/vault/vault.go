// Package vault seals data under the gateway's secret key, so that it can be
// stored, or handed to a client, and trusted when it comes back.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// KeyVariable names the environment variable that holds the secret key.
const KeyVariable = "MCP_GATEWAY_SECRET_KEY"

const keySize = 32

// A Vault seals with AES-256-GCM.
type Vault struct {
	// Source is where the key came from: KeyVariable, or a file's path.
	Source string

	aead cipher.AEAD
}

// Open returns the vault for the key in the environment, or else for the one in
// dir. If there is neither, it generates one in dir, or else fails with fs.ErrNotExist.
func Open(dir string, generate bool) (*Vault, error) {
	source, encoded := KeyVariable, os.Getenv(KeyVariable)
	if encoded == "" {
		source = filepath.Join(dir, "secret.key")
		content, err := os.ReadFile(source)
		if generate && errors.Is(err, fs.ErrNotExist) {
			content, err = generateKey(source)
		}
		if err != nil {
			return nil, err
		}
		encoded = string(content)
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil || len(key) != keySize {
		return nil, fmt.Errorf("%s must hold %d bytes in base64, as from `openssl rand -base64 %[2]d`", source, keySize)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Vault{source, aead}, err
}

// generateKey links a finished file into place, so that processes which
// start together all read the same whole key.
func generateKey(path string) ([]byte, error) {
	draft, err := os.CreateTemp(filepath.Dir(path), "secret-*")
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft.Name())
	key := make([]byte, keySize)
	rand.Read(key)
	_, err = fmt.Fprintln(draft, base64.StdEncoding.EncodeToString(key))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return nil, err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}

// SealBytes encrypts data so that it opens only with the same binding.
func (v *Vault) SealBytes(data, binding []byte) []byte { return v.aead.Seal(nil, nil, data, binding) }

// UnsealBytes returns what was sealed, and false if the bytes or the binding differ.
func (v *Vault) UnsealBytes(sealed, binding []byte) ([]byte, bool) {
	data, err := v.aead.Open(nil, nil, sealed, binding)
	return data, err == nil
}

// Seal is SealBytes, as URL-safe text.
func (v *Vault) Seal(data, binding []byte) string {
	return base64.RawURLEncoding.EncodeToString(v.SealBytes(data, binding))
}

// Unseal returns what was sealed, and false if the text or the binding differs.
func (v *Vault) Unseal(sealed string, binding []byte) ([]byte, bool) {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(sealed)
	// The decoder skips line breaks, which would give one seal many spellings.
	if err != nil || len(sealed) != base64.RawURLEncoding.EncodedLen(len(raw)) {
		return nil, false
	}
	return v.UnsealBytes(raw, binding)
}
