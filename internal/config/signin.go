package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// SignIn says who gets in without a key. Only the operator's file has it.
type SignIn struct {
	Provider  *Provider           `json:"provider"`
	Groups    []Mapping           `json:"groups"`
	Clients   map[string]Client   `json:"clients"`
	Workloads map[string]Workload `json:"workloads"`
	// RedirectSchemes are allowed to clients that describe themselves, beside https.
	RedirectSchemes []string `json:"redirect_schemes"`
	// Lifetime is how long a sign-in through the provider lasts. The provider is
	// not asked in between, so it is also how long a removal there can go unnoticed.
	Lifetime      Duration `json:"lifetime"`
	TokenLifetime Duration `json:"token_lifetime"`
}

// A Provider is the OpenID Connect provider at which people sign in.
type Provider struct {
	Issuer       string   `json:"issuer"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret"`
	Scopes       []string `json:"scopes"`
	NameClaim    string   `json:"name_claim"`
	GroupsClaim  string   `json:"groups_claim"`
	// UnsafeTrustEmail takes an e-mail address that the provider does not call
	// verified. Whoever can choose their address there can then be any new member.
	UnsafeTrustEmail bool `json:"unsafe_trust_email"`
}

// Naming returns the claim that names a person. Entra's e-mail addresses are
// unverified, but its sign-in names are in domains that a tenant has proved its own.
func (p *Provider) Naming() string {
	if strings.HasPrefix(p.Issuer, "https://login.microsoftonline.com/") {
		return cmp.Or(p.NameClaim, "preferred_username")
	}
	return cmp.Or(p.NameClaim, "email")
}

// A Mapping makes those in one of the provider's groups members of a workspace.
// The first that fits a person gives their role and toolset there.
type Mapping struct {
	Group     string `json:"group"`
	Workspace string `json:"workspace"`
	Role      string `json:"role"`
	Toolset   string `json:"toolset"`
}

// A Client is an OAuth client that the operator has registered.
type Client struct {
	Name      string   `json:"name"`
	Redirects []string `json:"redirect_uris"`
	Secret    string   `json:"secret"`
}

// A Workload is the programs that may call with the JWTs of an outside issuer.
type Workload struct {
	Issuer   string `json:"issuer"`
	KeysURL  string `json:"jwks_url"`
	Audience string `json:"audience"`
	// Subjects are required, since a public issuer signs for anyone, with any audience.
	Subjects    []string `json:"subjects"`
	Workspace   string   `json:"workspace"`
	Groups      []string `json:"groups"`
	GroupsClaim string   `json:"groups_claim"`
	Toolset     string   `json:"toolset"`
}

// PersonLifetime returns the Lifetime in force.
func (s *SignIn) PersonLifetime() time.Duration {
	return time.Duration(cmp.Or(s.Lifetime, Duration(7*day)))
}

// AccessLifetime returns that of an access token.
func (s *SignIn) AccessLifetime() time.Duration {
	return time.Duration(cmp.Or(s.TokenLifetime, Duration(15*time.Minute)))
}

// MappingsOf returns those into one workspace.
func (s *SignIn) MappingsOf(workspace string) []Mapping {
	return slices.DeleteFunc(slices.Clone(s.Groups), func(m Mapping) bool { return cmp.Or(m.Workspace, identity.DefaultWorkspace) != workspace })
}

func (r *reader) signIn(n *node) (s SignIn) {
	decode(r, r.expanded(n), &s)
	if r.err == nil && n != nil {
		r.check(n, s.check())
	}
	return s
}

func required(field, value string) error {
	if value == "" {
		return invalid.Field(field, "it is required")
	}
	return nil
}

func (s *SignIn) check() (err error) {
	note := func(field string, errs ...error) { err = cmp.Or(err, invalid.Within(field, cmp.Or(errs...))) }
	workspace := func(name string) error {
		return invalid.Within("workspace", CheckName(cmp.Or(name, identity.DefaultWorkspace)))
	}
	if p := s.Provider; p != nil {
		note("provider", invalid.Within("issuer", checkSecureURL(p.Issuer)), required("client_id", p.ClientID))
	} else if len(s.Groups) > 0 {
		note("groups", errors.New("they need a provider"))
	}
	for i, m := range s.Groups {
		note(fmt.Sprintf("groups[%d]", i), required("group", m.Group), workspace(m.Workspace), identity.Member{Role: m.Role}.Check())
	}
	for _, id := range slices.Sorted(maps.Keys(s.Clients)) {
		c := s.Clients[id]
		note("clients."+id, required("redirect_uris", strings.Join(c.Redirects, "")))
		for i, uri := range c.Redirects {
			scheme, _, _ := strings.Cut(uri, ":")
			note(fmt.Sprintf("clients.%s.redirect_uris[%d]", id, i), CheckRedirect(uri, []string{scheme}))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Workloads)) {
		w := s.Workloads[name]
		note("workloads."+name, CheckName(name), required("issuer", w.Issuer), required("audience", w.Audience),
			required("subjects", strings.Join(w.Subjects, "")), workspace(w.Workspace), identity.CheckGroups(w.Groups))
		if w.KeysURL != "" {
			note("workloads."+name+".jwks_url", checkSecureURL(w.KeysURL))
		} else {
			note("workloads."+name+".issuer", checkSecureURL(w.Issuer))
		}
	}
	for i, scheme := range s.RedirectSchemes {
		sample := scheme + "://app/"
		if strings.Contains(scheme, ":") {
			sample = scheme
		}
		if u, _ := url.Parse(sample); CheckRedirect(sample, s.RedirectSchemes) != nil || u.Host == "" {
			note(fmt.Sprintf("redirect_schemes[%d]", i), errors.New("it must be an app's scheme in lower case, such as vscode, or the start of its URIs with their host"))
		}
	}
	if s.Lifetime > Duration(365*day) {
		note("lifetime", errors.New("it can be at most 365d"))
	}
	if s.TokenLifetime > Duration(day) {
		note("token_lifetime", errors.New("it can be at most 1d"))
	}
	return err
}
