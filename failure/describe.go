package failure

import (
	"fmt"
	"strings"
	"time"
)

// wording is what happened and the usual advice, for each reason.
var wording = map[Reason]struct{ happened, advice string }{
	AuthRequired:         {"needs valid credentials", "Add or renew its credentials, and check that they grant access."},
	TransportUnsupported: {"did not accept the MCP transport", "Check that its URL is the MCP endpoint, which often ends in /mcp or /sse."},
	Timeout:              {"did not answer in time", "Check that it is running and not overloaded, or allow it more time."},
	BlockedHost:          {"is at a blocked address", "Use a public address for it."},
	Unreachable:          {"could not be reached", "Check that it is running and that its address is right."},
	TLSFailed:            {"has no working TLS connection", "Check its certificate and TLS settings."},
	RateLimited:          {"is limiting requests", "Wait before trying again."},
	BadResponse:          {"gave an unusable answer", "Check its logs, and that it is an MCP server."},
}

// Describe names the server, says what happened and says what to do, on one
// line. If the request may have run, it says that too.
func (f *Failure) Describe(server string) string {
	words, ok := wording[f.Reason]
	if !ok {
		words = wording[BadResponse]
	}
	if f.Reason == Unreachable && f.MayHaveRun {
		words.happened = "became unavailable"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Server %q %s", clean(server, nil), words.happened)
	if f.Detail != "" {
		fmt.Fprintf(&b, " (%s)", clean(f.Detail, nil))
	}
	b.WriteString(". ")
	switch {
	case f.Remedy != "":
		b.WriteString(oneLine(f.Remedy))
	case f.AllowEntry != "":
		fmt.Fprintf(&b, "If you trust it, add the allow entry %q.", f.AllowEntry)
	case f.RetryAfter > 0:
		fmt.Fprintf(&b, "Try again in %v.", (f.RetryAfter + time.Second - 1).Truncate(time.Second))
	default:
		b.WriteString(words.advice)
	}
	if f.MayHaveRun {
		b.WriteString(" The request may have run, so check its effect before repeating it.")
	}
	return b.String()
}
