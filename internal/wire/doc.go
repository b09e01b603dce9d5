// Package wire reads and writes MCP messages as bytes.
//
// A message is validated once and split into the few members that routing
// needs. Every value stays the bytes that were received, so unknown fields and
// large numbers pass through untouched. The package also holds the two
// framings (server-sent events and lines) and the protocol's vocabulary.
package wire
