// Package identity knows who is calling. Keys are stored hashed, and checked
// against a copy in memory.
package identity

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/limit"
)

// DefaultWorkspace always exists. It has the config file's top-level servers.
const DefaultWorkspace = "default"

// A Role says where a key works. No key has both, so that an agent cannot
// administer the gateway that governs it.
type Role string

// The roles.
const (
	Client Role = "client" // on /mcp
	Admin  Role = "admin"  // on /api
)

// A Key is what is known of a bearer key.
type Key struct {
	ID        string      `json:"id"`
	Workspace string      `json:"workspace,omitempty" doc:"Absent for a gateway administrator's key."`
	Name      string      `json:"name"`
	Role      Role        `json:"role" enum:"client,admin"`
	Member    string      `json:"member,omitempty" doc:"The person whose key it is."`
	Groups    []string    `json:"groups,omitempty" doc:"In addition to the member's."`
	Toolset   string      `json:"toolset,omitempty" doc:"Narrows what the member may use."`
	Limit     limit.Limit `json:"limit,omitzero"`
	Client    string      `json:"client,omitempty" doc:"If it is a sign-in, for which OAuth tokens stand: the client's name."`
	ClientID  string      `json:"client_id,omitempty"`
	Parent    string      `json:"parent,omitempty" doc:"The key with which the sign-in was made."`
	Created   time.Time   `json:"created_at"`
	Expires   time.Time   `json:"expires_at,omitzero"`
}

// Holder names who uses the key, for rules and records.
func (k *Key) Holder() string { return cmp.Or(k.Member, k.Name) }

// Expired reports whether the key's time is up.
func (k *Key) Expired() bool { return !k.Expires.IsZero() && !time.Now().Before(k.Expires) }

// Root is the ID under which rules and limits know the key. Signing in again
// gives nobody a fresh limit.
func (k *Key) Root() string {
	if k.ClientID != "" && k.Parent == "" {
		return MemberOwner(k.Member)
	}
	return cmp.Or(k.Parent, k.ID)
}

// Owner is whom the key's sessions, processes and accounts belong to.
func (k *Key) Owner() string {
	if k.Member != "" {
		return MemberOwner(k.Member)
	}
	return k.Root()
}

// MemberOwner is the Owner of a member's keys.
func MemberOwner(name string) string { return "member " + name }

// LocalUser is the owner behind stdio and --no-auth.
const LocalUser = "local user"

// A StoredKey is a key as the store has it.
type StoredKey struct {
	Key
	Hash    string    `json:"hash,omitempty"` // SHA-256, in hex; a sign-in has none
	Revoked time.Time `json:"revoked_at,omitzero"`
}

// NewSecret returns a key with 130 random bits, which is why a fast hash will do.
func NewSecret() string { return "mcpg_" + strings.ToLower(rand.Text()) }

// NewID returns an identifier that is short enough to type.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// Issue gives a key its ID and its secret, which cannot be had again.
func Issue(k Key) (stored StoredKey, secret string) {
	k.ID, k.Created, secret = NewID(), time.Now().UTC(), NewSecret()
	hash := sha256.Sum256([]byte(secret))
	return StoredKey{Key: k, Hash: hex.EncodeToString(hash[:])}, secret
}
