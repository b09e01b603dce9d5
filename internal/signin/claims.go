package signin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// claim returns one by its name, or else by a path such as realm_access.roles.
func claim(claims wire.Object, name string) wire.Value {
	if value := claims.Get(name); value != nil {
		return value
	}
	return claims.At(strings.Split(name, ".")...)
}

// groupsIn reads a claim that is a list, or one text, and sorts it.
func groupsIn(value wire.Value) []string {
	if wire.IsString(value) {
		return []string{wire.Text(value)}
	}
	return slices.Compact(slices.Sorted(slices.Values(wire.Texts(value))))
}

// vouchesFor reports whether claims say that an address is their subject's own.
// Entra has a claim of its own for that, and some providers quote the truth.
func vouchesFor(claims wire.Object, email string) bool {
	isTrue := func(name string) bool { return strings.Trim(string(claims.Get(name)), `"`) == "true" }
	return claims.Text("email") == email && (isTrue("email_verified") || isTrue("xms_edov"))
}

// describe returns the person in an ID token's claims and, where those are silent, the user info's.
func (p *provider) describe(claims, info wire.Object) (name string, groups []string, err error) {
	all, groupsClaim := slices.Concat(info, claims), cmp.Or(p.GroupsClaim, "groups")
	name = wire.Text(claim(all, p.Naming()))
	switch {
	case identity.CheckHolder(name) != nil:
		return "", nil, fmt.Errorf("the claim %q is missing or unusable; see sign_in.provider.name_claim", p.Naming())
	// The name decides which member they become and which rules apply, so silence will not do.
	case p.Naming() == "email" && !p.UnsafeTrustEmail && !vouchesFor(claims, name) && !vouchesFor(info, name):
		return "", nil, errors.New("the identity provider does not say that it has verified your e-mail address")
	// Going on without them would also escape the rules that deny a group.
	case claim(all, groupsClaim) == nil && all.At("_claim_names", groupsClaim) != nil:
		return "", nil, errors.New("you are in more groups than the identity provider will send; it must be set to send only those that the gateway needs")
	}
	return identity.MemberName(name), groupsIn(claim(all, groupsClaim)), nil
}
