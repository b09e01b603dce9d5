// Package e2e tests the built binary against the official SDKs, servers and
// conformance suite. Most of its tests need Node 22 or newer, and `npm ci` in
// this directory. Without those they skip, unless CI=true.
package e2e
