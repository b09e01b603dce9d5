package egress

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

const maxRedirects = 10

// checkRedirect is the client's CheckRedirect. The transport then judges the
// hop's address, as it does for any request.
func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	next, err := parseTarget(req.URL)
	if err != nil {
		return err
	}
	if via[len(via)-1].URL.Scheme == "https" && req.URL.Scheme != "https" {
		return &BlockedError{Host: next.host, Rule: "a redirect may not go from https to http"}
	}
	// net/http restores the first request's headers on every hop. A chain that
	// comes back home must not get them: another origin chose where it points.
	elsewhere := func(hop *http.Request) bool { return !sameOrigin(hop.URL, req.URL) }
	if !slices.ContainsFunc(via, elsewhere) {
		return nil
	}
	if isConfidential(req.Context()) && req.Body != nil && req.Body != http.NoBody {
		return &BlockedError{Host: next.host, Rule: "a confidential body may not follow a redirect to another origin"}
	}
	clear(req.Header) // with the Referer, since a URL can hold a key
	return nil
}

// sameOrigin compares scheme, host and port (RFC 6454 §5).
func sameOrigin(a, b *url.URL) bool {
	ta, errA := parseTarget(a)
	tb, errB := parseTarget(b)
	return errA == nil && errB == nil && a.Scheme == b.Scheme && ta == tb
}
