// Package vault seals data under the gateway's secret key, so that it can be
// stored, or handed to a client, and trusted when it comes back.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"
)

// KeyVariable names the environment variable that holds the secret key.
const KeyVariable = "MCP_GATEWAY_SECRET_KEY"

const keySize = 32

// A Vault seals with AES-256-GCM.
type Vault struct {
	// Source is where the key came from: KeyVariable, or a file's path.
	Source string

	key    []byte
	inFile bool
	aead   cipher.AEAD
}

// New returns the vault for a key in base64.
func New(source, encoded string) (*Vault, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil || len(key) != keySize {
		return nil, fmt.Errorf("%s must hold %d bytes in base64, as from `openssl rand -base64 %[2]d`", source, keySize)
	}
	v := of(key)
	v.Source = source
	return v, nil
}

// Random returns the vault for a new key.
func Random() *Vault {
	key := make([]byte, keySize)
	rand.Read(key)
	return of(key)
}

func of(key []byte) *Vault {
	block, _ := aes.NewCipher(key) // which is of the right size
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return &Vault{key: key, aead: aead}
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
