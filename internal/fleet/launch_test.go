//go:build unix

package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
)

func TestOnePackageIsNotInstalledTwiceAtOnce(t *testing.T) {
	dir, child := t.TempDir(), mcptest.Start(t, mcptest.ModernStdio)
	// Like npx, this breaks for good if two of it install together.
	script := fmt.Sprintf(`#!/bin/sh
cd %q
[ -e installed ] || { mkdir installing || touch corrupt; sleep 0.3; touch installed; }
[ -e corrupt ] || MCPTEST_CHILD=modern-stdio exec %q
`, dir, child.Command)
	npx := filepath.Join(dir, "npx")
	if err := os.WriteFile(npx, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	g := gatewaytest.Start(t, fmt.Sprintf("mcpServers: {a: {command: %q, args: [-y, files, /a]}, b: {command: %[1]q, args: [-y, files, /b]}}", npx))
	g.AwaitState("a", fleet.Healthy)
	g.AwaitState("b", fleet.Healthy)
}
