package signin

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/oauth"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

var grantTypes = []string{"authorization_code", "refresh_token"}

// A client is a program that people let in. It is stored if it registered itself.
type client struct {
	ID        string   `json:"-"`
	Name      string   `json:"name"`
	Redirects []string `json:"redirect_uris"`
	Secret    []byte   `json:"secret_hash,omitempty"`
	static    bool
}

func hashed(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))
	return hash[:]
}

func isDocument(id string) bool { return strings.HasPrefix(id, "https://") }

var errUnknownClient = bad("invalid_client", "the client is unknown, or its registration has expired; remove the gateway from the client, and add it again").
	as(http.StatusUnauthorized)

// known returns a client without fetching anything, so one with a metadata document has only its ID.
func (s *Service) known(r *http.Request, id string) (*client, error) {
	if given, ok := s.settings.Load().Clients[id]; ok {
		c := &client{ID: id, Name: cmp.Or(given.Name, id), Redirects: given.Redirects, static: true}
		if given.Secret != "" {
			c.Secret = hashed(given.Secret)
		}
		return c, nil
	} else if isDocument(id) {
		return &client{ID: id}, nil
	}
	c, err := registered(id).Read(r.Context(), s.store())
	if errors.Is(err, store.ErrNotFound) {
		return nil, errUnknownClient
	}
	c.ID = id
	return &c, err
}

func (c *client) hasSecret(secret string) bool {
	return subtle.ConstantTimeCompare(c.Secret, hashed(secret)) == 1
}

// mayReturnTo matches exactly, but for a loopback port, which a program on the
// person's machine picks each time (RFC 8252, section 7.3).
func (c *client) mayReturnTo(uri string) bool {
	portless := func(uri string) string {
		if u, err := url.Parse(uri); err == nil && u.Scheme == "http" && oauth.IsLoopback(u) && u.Port() != "" {
			return strings.Replace(uri, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
		}
		return uri
	}
	return slices.ContainsFunc(c.Redirects, func(allowed string) bool { return portless(allowed) == portless(uri) })
}

// authenticateClient reads the form of a request to the token or revocation endpoint.
func (s *Service) authenticateClient(r *http.Request) (*client, error) {
	if r.ParseForm() != nil || len(r.PostForm) == 0 {
		return nil, bad("invalid_request", "the body must be a form, of type application/x-www-form-urlencoded")
	} else if err := onlyOnce(r.PostForm); err != nil {
		return nil, err
	}
	id, secret := r.PostForm.Get("client_id"), r.PostForm.Get("client_secret")
	unescaped := secret
	if user, password, ok := r.BasicAuth(); ok {
		user, _ = url.QueryUnescape(user)
		if id != "" && id != user {
			return nil, bad("invalid_request", "the header and the form name different clients")
		}
		// It should be escaped (RFC 6749, section 2.3.1), but many clients send it as it is.
		id, secret = user, password
		unescaped, _ = url.QueryUnescape(password)
	}
	c, err := s.known(r, id)
	if err == nil && c.Secret != nil && !c.hasSecret(secret) && !c.hasSecret(unescaped) {
		err = bad("invalid_client", "the client's secret is wrong or missing").as(http.StatusUnauthorized)
	}
	return c, err
}

func onlyOnce(parameters url.Values) error {
	for _, values := range parameters {
		if len(values) > 1 {
			return bad("invalid_request", "a parameter is given more than once")
		}
	}
	return nil
}
