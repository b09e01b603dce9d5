# Both replicas follow edits to this file. docs/configuration.md has its keys.
mcpServers: {}
