// Package config reads the gateway's configuration from its own YAML file or
// from an MCP client's JSON or TOML file, watches it for edits, and imports a
// client's servers into the YAML.
//
// Every format takes the same three steps:
//
//	text  -> node    one tree with line numbers (yaml.go, json.go, toml.go)
//	node  -> entry   one spelling of a server, variables unexpanded (entry*.go)
//	entry -> Server  variables expanded (resolve.go)
//
// [Import] stops at the entry and writes that, which is why it cannot copy a
// secret out of the environment.
package config

import (
	"os"
	"path/filepath"
	"reflect"
)

// Config is the result of loading a file.
type Config struct {
	// Workspace is the default one, from the top level of the file.
	Workspace
	// Others are the workspaces under "workspaces".
	Others map[string]Workspace
	// Skipped has a sentence for each entry that was left out because it
	// points at this gateway.
	Skipped []string
	Egress  Egress
	SignIn  SignIn
	// AllowedOrigins are browser origins, as scheme://host[:port] in lower
	// case and without a default port.
	AllowedOrigins []string
	// AllowedHosts are further Host header names, in lower case, without a
	// port or brackets.
	AllowedHosts []string
	// MaxMessageSize is in bytes.
	MaxMessageSize int
	// Memory is the bytes that clients and servers can make the gateway hold.
	Memory int
}

// Default returns the configuration of a gateway that has no file.
func Default() *Config { return &Config{MaxMessageSize: 64 << 20, Memory: 2 << 30} }

// DefaultPath returns where the gateway's own file lives, or "" if the user
// has no home directory. Loading "" reports a missing file.
func DefaultPath() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "mcp-gateway", "config.yaml")
}

// Equal reports whether two loads gave the same configuration.
func (c *Config) Equal(other *Config) bool {
	a, b := *c, *other
	a.Egress, b.Egress = Egress{}, Egress{}
	return c.Egress.Equal(other.Egress) && reflect.DeepEqual(a, b)
}
