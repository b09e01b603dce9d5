package signin

import (
	"context"
	"net/http"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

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
