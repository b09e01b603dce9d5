package signin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/mcpgateway/mcp-gateway/internal/audit"
	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// A token stands for a sign-in's key.
type token struct {
	Workspace  string `json:"w"`
	Key        string `json:"k"`
	Server     string `json:"s,omitempty"` // its audience, or "" for all of /mcp
	Generation int    `json:"g,omitzero"`  // of a refresh token
}

const (
	accessSeal  seal[token] = "access token"
	refreshSeal seal[token] = "refresh token"

	// Prefixes let secret scanners know them.
	accessPrefix  = "mcpga_"
	refreshPrefix = "mcpgr_"

	// refreshGrace is how long a replaced refresh token still works, for the
	// processes of one client that refresh at the same time.
	refreshGrace = 30 * time.Second
	// keySignInLifetime bounds a sign-in that was made with a key.
	keySignInLifetime = 365 * 24 * time.Hour
	// maxSignIns are one person's or key's. The oldest makes way.
	maxSignIns = 50
)

// Identify returns who holds a bearer token that is not a key.
func (s *Service) Identify(r *http.Request, bearer string, hash [sha256.Size]byte) (*identity.Caller, error) {
	text, isOurs := strings.CutPrefix(bearer, accessPrefix)
	if !isOurs {
		return s.settings.Load().workloads.identify(r.Context(), bearer, hash)
	}
	t, known := s.tokens.get(hash)
	if !known {
		opened, err := accessSeal.unseal(s, text)
		if err != nil {
			return nil, err
		}
		t = opened.Value
		s.tokens.put(hash, t, time.UnixMilli(opened.Expires))
	}
	if t.Server != "" && t.Server != r.PathValue("server") {
		return nil, fmt.Errorf("the access token's audience is %s/mcp/%s", s.Base, t.Server)
	}
	return s.registry().Keys.Caller(t.Workspace, t.Key), nil
}

// rotation says which refresh token of a sign-in is the current one.
type rotation struct {
	Generation int       `json:"generation"`
	Since      time.Time `json:"since"`
}

func (t token) rotation() store.Secret[rotation] {
	return store.Secret[rotation]{Workspace: t.Workspace, Kind: "rotation", Name: t.Key}
}

func (s *Service) token(w http.ResponseWriter, r *http.Request) error {
	c, err := s.authenticateClient(r)
	if err != nil {
		return err
	}
	var t token
	switch r.PostForm.Get("grant_type") {
	case "authorization_code":
		t, err = s.redeem(r.Context(), c, r.PostForm)
	case "refresh_token":
		t, err = s.refresh(r.Context(), c, r.PostForm)
	case "":
		err = bad("invalid_request", "the grant_type is missing")
	default:
		err = bad("unsupported_grant_type", "the grant_type must be authorization_code or refresh_token")
	}
	if err != nil {
		return err
	}
	key, _ := s.registry().Keys.Find(t.Workspace, t.Key)
	left := time.Until(key.Expires)
	lifetime := min(s.settings.Load().AccessLifetime(), left)
	reply(w, http.StatusOK, map[string]any{
		"token_type": "Bearer", "expires_in": int(lifetime.Seconds()),
		"access_token":  accessPrefix + accessSeal.close(s, token{t.Workspace, t.Key, t.Server, 0}, lifetime),
		"refresh_token": refreshPrefix + refreshSeal.close(s, t, left),
	})
	return nil
}

// checkResource allows a token request only the audience that was consented to.
func (s *Service) checkResource(form url.Values, consented string) error {
	server, err := s.audience(form.Get("resource"))
	if err == nil && form.Get("resource") != "" && server != consented {
		return bad("invalid_target", "the resource is not the one that was authorized")
	}
	return err
}

var errUsed = bad("invalid_grant", "the code was used already, so its tokens have been revoked")

func (s *Service) redeem(ctx context.Context, c *client, form url.Values) (token, error) {
	given, err := codeSeal.open(s, form.Get("code"))
	t, verifier := token{given.Key.Workspace, given.Key.ID, given.Server, 1}, form.Get("code_verifier")
	switch {
	case form.Get("code") == "" || verifier == "":
		return t, bad("invalid_request", "a code and a code_verifier are needed")
	case err != nil:
		return t, bad("invalid_grant", "%v", err)
	case given.Key.ClientID != c.ID:
		return t, bad("invalid_grant", "the code was issued to another client")
	case form.Has("redirect_uri") && form.Get("redirect_uri") != given.Redirect:
		return t, bad("invalid_grant", "the redirect_uri is not the one of the authorization request")
	case subtle.ConstantTimeCompare([]byte(oauth2.S256ChallengeFromVerifier(verifier)), []byte(given.Challenge)) != 1:
		return t, bad("invalid_grant", "the code_verifier does not match the code_challenge")
	}
	if err := s.checkResource(form, given.Server); err != nil {
		return t, err
	}
	err = s.registry().Change(ctx, recordOf(&given.Key, "signin.create"), func(e *workspace.Edit) error { return s.addSignIn(e, c, given.Key, t) })
	if errors.Is(err, errUsed) { // by its thief, or else now (RFC 6749, section 4.1.2)
		err = cmp.Or(s.end(ctx, t, "Its code was used twice."), err)
	}
	return t, err
}

func recordOf(k *identity.Key, action string) audit.Record {
	return audit.Record{Workspace: k.Workspace, Action: action, Caller: k.Holder(), Key: k.ID, Target: k.Client}
}

func (s *Service) addSignIn(e *workspace.Edit, c *client, k identity.Key, t token) error {
	keys, w := &s.registry().Keys, s.registry().Get(k.Workspace)
	if keys.Caller(k.Workspace, k.ID) != nil {
		return errUsed
	}
	k.Created = time.Now().UTC()
	isMember := false
	if w != nil {
		_, isMember = w.Definition().Member(k.Member)
	}
	if parent := keys.Caller(k.Workspace, k.Parent); k.Parent == "" && isMember {
		k.Expires = k.Created.Add(s.settings.Load().PersonLifetime())
	} else if parent.Check(identity.Client) != nil {
		return bad("invalid_grant", "whoever consented no longer has access")
	} else if k.Groups = parent.Groups; k.Expires.IsZero() || time.Until(k.Expires) > keySignInLifetime {
		k.Expires = k.Created.Add(keySignInLifetime)
	}
	own := keys.SignIns(k.Workspace, k.Owner())
	var err error
	if len(own) >= maxSignIns {
		err = e.Revoke(own[0])
	}
	if !c.static && !isDocument(c.ID) {
		err = errors.Join(err, registered(c.ID).Put(e.Tx, *c, time.Now().Add(usedLifetime)))
	}
	e.Record.Detail = fmt.Sprintf("Client %s, for /mcp/%s, until %s.", c.ID, t.Server, k.Expires.Format(time.RFC3339))
	return errors.Join(err, e.AddKey(identity.StoredKey{Key: k}), t.rotation().Put(e.Tx, rotation{Generation: 1}, k.Expires))
}

var errReplayed = bad("invalid_grant", "the refresh token was replaced, and its use has ended the sign-in")

func (s *Service) refresh(ctx context.Context, c *client, form url.Values) (token, error) {
	t, err := refreshSeal.open(s, strings.TrimPrefix(form.Get("refresh_token"), refreshPrefix))
	if err != nil {
		return t, bad("invalid_grant", "%v", err)
	}
	caller := s.registry().Keys.Caller(t.Workspace, t.Key)
	if err := caller.Check(identity.Client); err != nil {
		return t, bad("invalid_grant", "the sign-in has ended: %v", err)
	} else if caller.ClientID != c.ID {
		return t, bad("invalid_grant", "the refresh token was issued to another client")
	} else if err := s.checkResource(form, t.Server); err != nil {
		return t, err
	}
	err = s.store().Write(ctx, func(tx *store.Tx) error {
		switch now, err := t.rotation().Get(tx); {
		case err != nil:
			return err
		case time.Since(now.Since) < refreshGrace && t.Generation >= now.Generation-1:
			t.Generation = now.Generation // all who refresh within the grace end up with one generation
			return nil
		case t.Generation != now.Generation:
			return errReplayed
		}
		t.Generation++
		return t.rotation().Put(tx, rotation{t.Generation, time.Now()}, caller.Expires)
	})
	if errors.Is(err, errReplayed) { // two hold it, and nobody knows which is the client
		err = cmp.Or(s.end(ctx, t, "A replaced refresh token was used."), err)
	}
	return t, err
}

// revoke is as in RFC 7009. Either kind of token ends the whole sign-in.
func (s *Service) revoke(_ http.ResponseWriter, r *http.Request) error {
	c, err := s.authenticateClient(r)
	given := r.PostForm.Get("token")
	if err != nil {
		return err
	} else if given == "" {
		return bad("invalid_request", "the token is missing")
	}
	t, err := accessSeal.open(s, strings.TrimPrefix(given, accessPrefix))
	if err != nil {
		t, _ = refreshSeal.open(s, strings.TrimPrefix(given, refreshPrefix)) // one that does not work is as good as revoked
	}
	if key, found := s.registry().Keys.Find(t.Workspace, t.Key); found && key.ClientID != c.ID {
		return bad("invalid_grant", "the token was issued to another client")
	}
	return s.end(r.Context(), t, "The client revoked it.")
}

// end revokes a sign-in, if it has not been.
func (s *Service) end(ctx context.Context, t token, why string) error {
	key, found := s.registry().Keys.Find(t.Workspace, t.Key)
	if !found {
		return nil
	}
	record := recordOf(&key.Key, "signin.revoke")
	record.Detail = why
	return s.registry().Change(ctx, record, func(e *workspace.Edit) error { return e.Revoke(key) })
}
