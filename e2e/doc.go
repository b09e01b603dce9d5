// Package e2e tests the built binary against the official SDKs, servers and
// conformance suite, and its console in a browser. Most of its tests need Node
// 22 or newer, and `npm ci` in this directory; the console's need `chromium`.
// Without those they skip, unless CI=true.
package e2e
