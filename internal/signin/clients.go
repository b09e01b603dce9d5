package signin

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/hidden"
	"github.com/mcpgateway/mcp-gateway/internal/store"
)

// Limits on the clients that register themselves.
const (
	unusedLifetime  = 24 * time.Hour
	usedLifetime    = 400 * 24 * time.Hour // from its latest sign-in, and longer than any
	maxRegistered   = 100_000
	maxRedirects    = 20
	maxRedirectSize = 512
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

// clientMetadata is what a client says of itself (RFC 7591, section 2).
type clientMetadata struct {
	ID            string   `json:"client_id,omitempty"`
	Name          string   `json:"client_name,omitempty"`
	Redirects     []string `json:"redirect_uris"`
	AuthMethod    string   `json:"token_endpoint_auth_method,omitempty"`
	GrantTypes    []string `json:"grant_types,omitempty"`
	ResponseTypes []string `json:"response_types,omitempty"`
}

func registered(id string) store.Secret[client] {
	return store.Secret[client]{Kind: "oauth client", Name: id}
}

func hashed(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))
	return hash[:]
}

func isDocument(id string) bool { return strings.HasPrefix(id, "https://") }

var errUnknownClient = bad("invalid_client", "the client is unknown, or its registration has expired; remove the gateway from the client, and add it again").
	as(http.StatusUnauthorized)

// known returns a static or registered client.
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
	if c.ID = id; errors.Is(err, store.ErrNotFound) {
		return nil, errUnknownClient
	}
	return &c, err
}

// accept keeps of a client's own description what is safe to use and to show.
func (s *Service) accept(m *clientMetadata) (*client, error) {
	schemes := s.settings.Load().RedirectSchemes
	m.Redirects = slices.DeleteFunc(m.Redirects, func(uri string) bool {
		return len(uri) > maxRedirectSize || config.CheckRedirect(uri, schemes) != nil
	})
	if len(m.Redirects) == 0 || len(m.Redirects) > maxRedirects {
		return nil, bad("invalid_redirect_uri", "redirect_uris must have 1 to %d URIs that use https, or http on loopback, "+
			"or a scheme that the gateway's config lists in sign_in.redirect_schemes", maxRedirects)
	}
	name := fmt.Sprintf("%.64s", hidden.Reveal(strings.Join(strings.Fields(m.Name), " ")))
	return &client{Name: cmp.Or(strings.TrimSpace(name), "An unnamed client"), Redirects: m.Redirects}, nil
}

// register is as in RFC 7591.
func (s *Service) register(w http.ResponseWriter, r *http.Request) error {
	var answer struct {
		clientMetadata
		Secret        string `json:"client_secret,omitempty"`
		Issued        int64  `json:"client_id_issued_at"`
		SecretExpires *int   `json:"client_secret_expires_at,omitempty"`
	}
	m := &answer.clientMetadata
	if err := s.throttle.admit(r); err != nil {
		return err
	} else if json.UnmarshalRead(r.Body, m) != nil {
		return bad("invalid_client_metadata", "the body must be a JSON object of client metadata, of at most %d KiB", maxRequest>>10)
	}
	c, err := s.accept(m)
	switch m.AuthMethod = cmp.Or(m.AuthMethod, "client_secret_basic"); {
	case err != nil:
		return err
	case !slices.Contains(authMethods, m.AuthMethod):
		return bad("invalid_client_metadata", "token_endpoint_auth_method must be one of %s", strings.Join(authMethods, ", "))
	case m.GrantTypes != nil && !slices.Contains(m.GrantTypes, "authorization_code"):
		return bad("invalid_client_metadata", "grant_types must have authorization_code")
	case m.AuthMethod != "none":
		answer.Secret, answer.SecretExpires = rand.Text(), new(0)
		c.Secret = hashed(answer.Secret)
	}
	m.ID, m.Name, m.GrantTypes, m.ResponseTypes, answer.Issued = strings.ToLower(rand.Text()), c.Name, grantTypes, []string{"code"}, time.Now().Unix()
	err = s.store().Write(r.Context(), func(tx *store.Tx) error {
		if count, err := registered("").Siblings(tx); err != nil || count >= maxRegistered {
			return cmp.Or(err, error(errThrottled))
		}
		return registered(m.ID).Put(tx, *c, time.Now().Add(unusedLifetime))
	})
	if err == nil {
		reply(w, http.StatusCreated, answer)
	}
	return err
}

// mayReturnTo matches exactly, but for a loopback port, which a program on the
// person's machine picks each time (RFC 8252, section 7.3).
func (c *client) mayReturnTo(uri string) bool {
	portless := func(uri string) string {
		if u, err := url.Parse(uri); err == nil && u.Scheme == "http" && config.IsLoopback(u) && u.Port() != "" {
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
	if user, password, ok := r.BasicAuth(); ok {
		user, _ = url.QueryUnescape(user)
		if id != "" && id != user {
			return nil, bad("invalid_request", "the header and the form name different clients")
		}
		id = user
		secret, _ = url.QueryUnescape(password)
	}
	c, err := s.known(r, id)
	if err == nil && c.Secret != nil && subtle.ConstantTimeCompare(c.Secret, hashed(secret)) != 1 {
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
