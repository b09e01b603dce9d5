package signin

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/mcpgateway/mcp-gateway/internal/identity"
)

func (v *visit) askConsent() error {
	a, err := v.readAuthorization(v.r.URL.RawQuery)
	if a != nil {
		v.showConsent(a, http.StatusOK, "")
	}
	return err
}

func (v *visit) showConsent(a *authorization, status int, problem string) {
	p := page{
		Title: "Let " + a.client.Name + " in?", Problem: Sentence(problem),
		Text:   []string{"It will be able to use your tools through this gateway, as you."},
		Facts:  []pair{{"Returns to", a.destination()}, {"Redirect URI", a.redirect.String()}, {"Servers", cmp.Or(a.server, "All that you may use")}},
		Action: v.Base + "/oauth/authorize?" + a.query, Buttons: []pair{{"Allow", "allow"}, {"Deny", "deny"}},
	}
	switch id, _ := url.Parse(a.client.ID); {
	case a.client.static:
	case a.staysLocal():
		p.Warning = "Any program on your computer could give this name. Allow it only if you have just asked it to connect."
	case isDocument(a.client.ID):
		p.Facts = append(p.Facts, pair{"Published by", id.Host})
	default:
		p.Warning = "The client chose its own name. Allow it only if you have just asked it to connect, and know the address that it returns to."
	}
	if !v.HasProvider() {
		// Asked for each time, since a person may have a key for each client.
		p.KeyLabel = "Your client key"
	} else if workspaces := v.workspaces(); workspaces != nil {
		p.Facts = append(p.Facts, pair{"Signed in as", v.session.Person})
		p.Buttons = append(p.Buttons, pair{"Use another account", "switch"})
		if len(workspaces) > 1 {
			p.Workspaces = workspaces
		}
	}
	v.show(status, p)
}

// takeConsent comes before any visit to the provider, which may let a person
// through without a word.
func (v *visit) takeConsent() error {
	a, err := v.readAuthorization(v.r.URL.RawQuery)
	if a == nil {
		return err
	}
	switch do := v.r.PostFormValue("do"); {
	case do == "deny":
		v.redirect(v.answer(a, url.Values{"error": {"access_denied"}}))
	case !v.HasProvider():
		v.consentByKey(a)
	case do == "switch": // which is no consent, so the question is put again
		return v.toProvider(trip{Path: "/oauth/authorize?" + a.query}, true)
	case v.workspaces() == nil:
		return v.toProvider(trip{Authorization: a.query}, false)
	default:
		v.consentByPerson(a, v.r.PostFormValue("workspace"))
	}
	return nil
}

func (v *visit) consentByKey(a *authorization) {
	v.session.Key = nil
	switch c, err := v.keyHolder(); {
	case err != nil:
		v.showConsent(a, http.StatusUnauthorized, err.Error())
	case c == nil:
		v.showConsent(a, http.StatusBadRequest, "paste the client key that your administrator gave you")
	case c.Role != identity.Client:
		v.showConsent(a, http.StatusForbidden, "that is an administrator's key, which no client may have; use a client key")
	default:
		k := c.Key
		k.Parent = c.ID
		v.consent(a, k)
	}
}

func (v *visit) consentByPerson(a *authorization, chosen string) {
	workspaces := v.workspaces()
	if len(workspaces) == 1 {
		chosen = cmp.Or(chosen, workspaces[0])
	}
	if !slices.Contains(workspaces, chosen) {
		v.showConsent(a, http.StatusOK, "")
		return
	}
	v.consent(a, identity.Key{Workspace: chosen, Name: a.client.Name, Role: identity.Client, Member: v.session.Person})
}

func (v *visit) consent(a *authorization, k identity.Key) {
	k.ID, k.Client, k.ClientID = identity.NewID(), a.client.Name, a.client.ID
	k.Groups = nil // which are the parent's, and would make the code long
	issued := codeSeal.close(v.Service, code{Key: k, Redirect: a.redirect.String(), Challenge: a.challenge, Server: a.server}, codeLifetime)
	v.redirect(v.answer(a, url.Values{"code": {issued}}))
}
