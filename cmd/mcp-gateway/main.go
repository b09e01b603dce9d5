// Command mcp-gateway puts MCP servers behind one endpoint.
package main

import (
	"os"
	_ "time/tzdata" // a rule may name a time zone, and Windows and bare images have none

	"github.com/mcpgateway/mcp-gateway/internal/cli"
)

func main() { os.Exit(cli.Main()) }
