package signin

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/url"
	"path"
	"time"

	"golang.org/x/oauth2"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// A code is a person's consent, on its way to the client.
type code struct {
	Key       identity.Key `json:"k"` // the one to make, which is why a code works once
	Redirect  string       `json:"r"`
	Challenge string       `json:"c"`
	Server    string       `json:"s,omitempty"`
}

const (
	codeSeal     seal[code] = "code"
	codeLifetime            = 2 * time.Minute

	// keySignInLifetime bounds a sign-in that was made with a key.
	keySignInLifetime = 365 * 24 * time.Hour
	// maxSignIns are one person's or key's. The oldest makes way.
	maxSignIns = 50
)

var errUsed = bad("invalid_grant", "the code was used already, so its tokens have been revoked")

func (s *Service) redeem(ctx context.Context, c *client, form url.Values) (token, error) {
	given, err := codeSeal.open(s, form.Get("code"))
	t := token{Workspace: given.Key.Workspace, Key: given.Key.ID, Server: given.Server, Generation: 1}
	verifier := form.Get("code_verifier")
	switch {
	case form.Get("code") == "" || verifier == "":
		return t, bad("invalid_request", "a code and a code_verifier are needed")
	case err != nil:
		return t, bad("invalid_grant", "%v", err)
	case given.Key.ClientID != c.ID:
		return t, bad("invalid_grant", "the code was issued to another client")
	case form.Get("redirect_uri") != "" && form.Get("redirect_uri") != given.Redirect:
		return t, bad("invalid_grant", "the redirect_uri is not the one of the authorization request")
	case subtle.ConstantTimeCompare([]byte(oauth2.S256ChallengeFromVerifier(verifier)), []byte(given.Challenge)) != 1:
		return t, bad("invalid_grant", "the code_verifier does not match the code_challenge")
	}
	if _, err := s.narrowed(form, given.Server); err != nil {
		return t, err
	}
	err = s.registry().Change(ctx, recordOf(&given.Key, "signin.create"), func(e *workspace.Edit) error { return s.addSignIn(e, c, given.Key, t) })
	if errors.Is(err, errUsed) { // one of the two who had it is a thief (RFC 6749, section 4.1.2)
		err = cmp.Or(s.end(ctx, t, "Its code was used twice."), err)
	}
	return t, err
}

func recordOf(k *identity.Key, action string) audit.Record {
	return audit.Record{Workspace: k.Workspace, Action: action, Caller: k.Holder(), Key: k.ID, Target: k.Client}
}

// expiryOf returns when a new sign-in ends, if whoever consented still has access.
func (s *Service) expiryOf(k *identity.Key) (expires time.Time, ok bool) {
	if k.Parent != "" {
		expires = k.Created.Add(keySignInLifetime)
		if !k.Expires.IsZero() && k.Expires.Before(expires) {
			expires = k.Expires
		}
		return expires, s.registry().Keys.Caller(k.Workspace, k.Parent).Check(identity.Client) == nil
	}
	if w := s.registry().Get(k.Workspace); w != nil {
		_, ok = w.Definition().Member(k.Member)
	}
	return k.Created.Add(s.settings.Load().PersonLifetime()), ok
}

func (s *Service) addSignIn(e *workspace.Edit, c *client, k identity.Key, t token) (err error) {
	keys := &s.registry().Keys
	if keys.Caller(k.Workspace, k.ID) != nil {
		return errUsed
	}
	k.Created = time.Now().UTC()
	var ok bool
	if k.Expires, ok = s.expiryOf(&k); !ok {
		return bad("invalid_grant", "whoever consented no longer has access")
	}
	e.Record.Detail = fmt.Sprintf("Client %s, for %s, until %s.", c.ID, path.Join("/mcp", t.Server), k.Expires.Format(time.RFC3339))
	if parent, found := keys.Find(k.Workspace, k.Parent); found {
		k.Groups = parent.Groups
		e.Record.Detail += " Made with the key " + parent.ID + "."
	}
	if own := keys.SignIns(k.Workspace, k.Owner()); len(own) >= maxSignIns {
		err = e.Revoke(own[0])
		e.Record.Detail += " It ends the oldest sign-in, " + own[0].ID + "."
	}
	if !c.static && !isDocument(c.ID) {
		err = errors.Join(err, registered(c.ID).Put(e.Tx, *c, now().Add(usedLifetime)))
	}
	return errors.Join(err, e.AddKey(identity.StoredKey{Key: k}), t.rotation().Put(e.Tx, rotation{Generation: 1}, k.Expires))
}
