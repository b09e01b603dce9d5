package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestGatewayPassesTheServerConformanceSuite(t *testing.T) {
	t.Parallel()
	needNode(t)
	for _, tc := range []struct {
		revision string
		required int
		unscored []string
	}{
		{modern, 37, []string{"json-schema-2020-12", "http-header-validation", "http-custom-header-server-validation"}},
		{legacy, 30, []string{"json-schema-2020-12"}},
	} {
		t.Run(tc.revision, func(t *testing.T) {
			address := freeAddress(t)
			start(t, nil, program("everything-server"), "-http="+address, "-stateless="+strconv.FormatBool(tc.revision == modern)).
				awaitListening(t, address)
			g := serve(t, writeConfig(t, map[string]entry{"everything": {URL: "http://" + address + "/mcp"}}), "--no-auth")
			g.connect(t, modern).settled(t)

			results := runSuite(t, "server", "--url", g.url+"/everything", "--requirements", tc.revision)
			required, passes := requirements(t, tc.revision).Server, 0
			for _, scenario := range required {
				if passed(t, results, "server-"+scenario) {
					passes++
				}
			}
			if passes != tc.required || len(required) != tc.required {
				t.Errorf("%d of %d required scenarios passed, want %d of %[3]d", passes, len(required), tc.required)
			}
			for _, scenario := range tc.unscored {
				if !passed(t, results, "server-"+scenario) {
					t.Errorf("%s did not pass", scenario)
				}
			}
		})
	}
}

func TestUpstreamPassesTheClientConformanceSuite(t *testing.T) {
	needNode(t) // not parallel, because the suite times the reconnection in sse-retry
	for revision, want := range map[string]int{legacy: 5, modern: 8} {
		scenarios := slices.DeleteFunc(requirements(t, revision).Client, func(s string) bool { return strings.HasPrefix(s, "auth/") })
		scenarios = append(scenarios, "json-schema-2020-12-preservation")
		if len(scenarios) != want {
			t.Errorf("%s has the scenarios %q, want %d", revision, scenarios, want)
		}
		for _, scenario := range scenarios {
			t.Run(revision+"/"+scenario, func(t *testing.T) {
				results := runSuite(t, "client", "--command", program("conformanceclient"), "--scenario", scenario, "--spec-version", revision)
				if !passed(t, results, scenario) {
					t.Error("the scenario did not pass")
				}
			})
		}
	}
}

// runSuite runs the conformance suite, and returns the directory of its results.
func runSuite(t *testing.T, args ...string) string {
	t.Helper()
	results := t.TempDir()
	if err := node(t, nil, slices.Concat([]string{suite + "/dist/index.js"}, args, []string{"--output-dir", results})...).wait(); err != nil {
		t.Errorf("the suite: %v", err)
	}
	return results
}

// requirements returns the scenarios that the suite requires for a revision.
func requirements(t *testing.T, revision string) (required struct{ Server, Client []string }) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(suite, "requirements", revision+".yaml"))
	if err == nil {
		err = yaml.Unmarshal(data, &required)
	}
	if err != nil {
		t.Fatal(err)
	}
	return required
}

// passed reports whether the suite recorded a success and no failure for a
// scenario. It logs the failures and warnings.
func passed(t *testing.T, results, scenario string) bool {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(results, scenario+"-????-??-??T*", "checks.json"))
	if len(paths) != 1 {
		t.Logf("%s has %d results", scenario, len(paths))
		return false
	}
	var checks []struct{ ID, Status, ErrorMessage string }
	data, err := os.ReadFile(paths[0])
	if err == nil {
		err = json.Unmarshal(data, &checks)
	}
	if err != nil {
		t.Fatal(err)
	}
	count := map[string]int{}
	for _, check := range checks {
		if count[check.Status]++; check.Status == "FAILURE" || check.Status == "WARNING" {
			t.Logf("%s: %s in %s: %s", scenario, check.Status, check.ID, check.ErrorMessage)
		}
	}
	return count["SUCCESS"] > 0 && count["FAILURE"] == 0
}
