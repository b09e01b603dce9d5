package e2e

import (
	"slices"
	"strings"
	"testing"
)

func TestAccountsPassTheClientConformanceSuite(t *testing.T) {
	t.Parallel()
	needNode(t)
	scenarios := map[string][]string{
		"2025-03-26": {"auth/2025-03-26-oauth-metadata-backcompat", "auth/2025-03-26-oauth-endpoint-fallback"},
		"extension":  {"auth/client-credentials-basic", "auth/client-credentials-jwt"},
	}
	for revision, want := range map[string]int{legacy: 14, modern: 25} {
		scenarios[revision] = slices.DeleteFunc(requirements(t, revision).Client, func(s string) bool { return !strings.HasPrefix(s, "auth/") })
		if len(scenarios[revision]) != want {
			t.Errorf("%s has the scenarios %q, want %d", revision, scenarios[revision], want)
		}
	}
	for revision, names := range scenarios {
		for _, scenario := range names {
			t.Run(revision+"/"+scenario, func(t *testing.T) {
				args := []string{"client", "--command", program("conformanceclient"), "--scenario", scenario}
				if revision != "extension" {
					args = append(args, "--spec-version", revision)
				}
				if !passed(t, runSuite(t, args...), scenario) {
					t.Error("the scenario did not pass")
				}
			})
		}
	}
}
