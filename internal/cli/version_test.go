package cli_test

import (
	"encoding/json"
	"maps"
	"runtime"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/version"
)

func TestVersionIdentifiesTheBuild(t *testing.T) {
	t.Parallel()
	platform := runtime.GOOS + "/" + runtime.GOARCH
	expect(t, 0, "mcp-gateway "+version.String()+" (commit not recorded, "+runtime.Version()+", "+platform+")\n", "version")

	_, stdout, _ := run(t, "version", "--json")
	var got map[string]string
	want := map[string]string{"version": version.String(), "go": runtime.Version(), "platform": platform}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || !maps.Equal(got, want) {
		t.Errorf("it printed %s (%v), want %v", stdout, err, want)
	}
}
