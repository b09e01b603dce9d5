package signin

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// refreshGrace is how long a replaced refresh token still works, for the
// processes of one client that refresh at the same time.
const refreshGrace = 30 * time.Second

// rotation says which refresh token of a sign-in is the current one.
type rotation struct {
	Generation int       `json:"generation"`
	Since      time.Time `json:"since"`
}

func (t token) rotation() store.Secret[rotation] {
	return store.Secret[rotation]{Workspace: t.Workspace, Kind: "rotation", Name: t.Key}
}

var errReplayed = bad("invalid_grant", "the refresh token was replaced, and its use has ended the sign-in")

func (s *Service) refresh(ctx context.Context, c *client, form url.Values) (token, error) {
	t, err := refreshSeal.open(s, strings.TrimPrefix(form.Get("refresh_token"), refreshPrefix))
	if form.Get("refresh_token") == "" {
		return t, bad("invalid_request", "the refresh_token is missing")
	} else if err != nil {
		return t, bad("invalid_grant", "%v", err)
	}
	caller := s.registry().Keys.Caller(t.Workspace, t.Key)
	if err := checkSignIn(caller); err != nil {
		return t, err
	} else if caller.ClientID != c.ID {
		return t, bad("invalid_grant", "the refresh token was issued to another client")
	} else if _, err := s.narrowed(form, t.Server); err != nil {
		return t, err
	}
	err = s.store().Write(ctx, func(tx *store.Tx) error {
		switch latest, err := t.rotation().Get(tx); {
		case err != nil:
			return err
		case now().Sub(latest.Since) < refreshGrace && t.Generation >= latest.Generation-1:
			t.Generation = latest.Generation // all who refresh within the grace end up with one generation
			return nil
		case t.Generation != latest.Generation:
			return errReplayed
		}
		t.Generation++
		return t.rotation().Put(tx, rotation{t.Generation, now()}, caller.Expires)
	})
	if errors.Is(err, errReplayed) { // two hold it, and nobody knows which is the client
		err = cmp.Or(s.end(ctx, t, "A replaced refresh token was used."), err)
	}
	return t, err
}
