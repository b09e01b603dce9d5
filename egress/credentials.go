package egress

import (
	"context"
	"net/http"
	"strings"
)

type confidentialKey struct{}

// Confidential marks the requests made with the returned context as carrying
// credentials, say in a custom header, the query or the body. Like requests
// with userinfo or an Authorization or Cookie header, they may use plain HTTP
// only to a non-public address that [Guard.Allow] admits. Their bodies never
// follow a redirect to another origin.
func Confidential(ctx context.Context) context.Context {
	if isConfidential(ctx) {
		return ctx
	}
	return context.WithValue(ctx, confidentialKey{}, true)
}

func isConfidential(ctx context.Context) bool {
	return ctx.Value(confidentialKey{}) != nil
}

func hasCredentials(req *http.Request) bool {
	if req.URL.User != nil || isConfidential(req.Context()) {
		return true
	}
	for name := range req.Header { // net/http also sends keys that are not canonical
		if strings.EqualFold(name, "Authorization") || strings.EqualFold(name, "Cookie") {
			return true
		}
	}
	return false
}
