// Command mcp-gateway puts MCP servers behind one endpoint.
package main

import (
	"os"

	"github.com/mcpgateway/mcp-gateway/internal/cli"
)

func main() { os.Exit(cli.Main()) }
