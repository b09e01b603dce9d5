package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/config"
)

func TestSignInSettingsAreReadAsPeopleTypeThem(t *testing.T) {
	t.Setenv("PROVIDER_SECRET", "hush")
	s := load(t, temp(t, "config.yaml", `sign_in:
  provider: {issuer: "https://id.example", client_id: 0012345, client_secret: "${PROVIDER_SECRET}"}
  groups: [{group: 1001}, {group: lab, workspace: lab, role: admin}]
  lifetime: 1d`)).SignIn
	equal(t, s.Provider, &config.Provider{Issuer: "https://id.example", ClientID: "0012345", ClientSecret: "hush"})
	equal(t, s.MappingsOf("default"), []config.Mapping{{Group: "1001"}})
	equal(t, []time.Duration{s.PersonLifetime(), s.AccessLifetime()}, []time.Duration{24 * time.Hour, 15 * time.Minute})
}

func TestPeopleAreNamedByAClaimThatTheProviderVouchesFor(t *testing.T) {
	const entra = "https://login.microsoftonline.com/tenant/v2.0"
	equal(t, (&config.Provider{Issuer: "https://accounts.google.com"}).Naming(), "email")
	equal(t, (&config.Provider{Issuer: entra}).Naming(), "preferred_username")
	equal(t, (&config.Provider{Issuer: entra, NameClaim: "email"}).Naming(), "email")
}

func TestAFaultySignInSettingIsNamed(t *testing.T) {
	const provider = "provider: {issuer: 'https://id.example', client_id: c, client_secret: hush-hush}, "
	for setting, want := range map[string]string{
		"provider: {issuer: 'http://id.example', client_id: c}":                            "provider.issuer",
		"provider: {issuer: 'https://id.example'}":                                         "provider.client_id",
		"provider: {issuer: 'https://id.example', client_id: c, secret: hush-hush}":        "secret",
		"groups: [{group: staff}]":                                                         "need a provider",
		provider + "groups: [{group: staff, role: owner}]":                                 "groups[0].role",
		provider + "groups: [{workspace: lab}]":                                            "groups[0].group",
		"clients: {a: {secret: hush-hush}}":                                                "clients.a.redirect_uris",
		"clients: {a: {redirect_uris: ['http://app.example/cb']}}":                         "clients.a.redirect_uris[0]",
		"clients: {a: {secret: '${NOT_SET_ANYWHERE}', redirect_uris: ['https://a.b/']}}":   "NOT_SET_ANYWHERE",
		"workloads: {ci: {issuer: 'https://ci.example', audience: a}}":                     "workloads.ci.subjects",
		"workloads: {ci: {issuer: 'https://ci.example', subjects: [s]}}":                   "workloads.ci.audience",
		"workloads: {ci: {issuer: i, jwks_url: 'http://a.b', audience: a, subjects: [s]}}": "workloads.ci.jwks_url",
		"redirect_schemes: ['vscode://']":                                                  "redirect_schemes[0]",
		"redirect_schemes: [vscode, javascript]":                                           "redirect_schemes[1]",
		"token_lifetime: 2d":                                                               "token_lifetime",
	} {
		_, err := config.Source{Path: temp(t, "config.yaml", "sign_in: {"+setting+"}")}.Load()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v, want an error with %q and no secret", setting, err, want)
		}
	}
}
