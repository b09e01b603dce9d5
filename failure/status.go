package failure

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	maxBody       = 16 << 10
	maxRetryAfter = 24 * time.Hour
)

// A StatusError is an unwanted HTTP answer.
type StatusError struct {
	Code   int
	Header http.Header
	Body   []byte // the start of the body

	sent Secrets // from the request, in case the body echoes it
}

// FromResponse makes an error of resp. It reads at most 16 KiB of the body, for
// as long as the request's context allows. The caller still closes the body.
//
// If the body echoes the request's path, query or Authorization header, [Classify]
// masks them.
func FromResponse(resp *http.Response) *StatusError {
	e := &StatusError{Code: resp.StatusCode, Header: resp.Header}
	if req := resp.Request; req != nil && req.URL != nil {
		e.sent = append(urlParts(req.URL), req.Header.Get("Authorization"))
	}
	if resp.Body != nil {
		// The status is the news, even if the body breaks off.
		e.Body, _ = io.ReadAll(io.LimitReader(resp.Body, maxBody))
	}
	return e
}

// Error returns the status alone, since headers and body may hold secrets.
func (e *StatusError) Error() string {
	return strings.TrimSpace("HTTP " + strconv.Itoa(e.Code) + " " + http.StatusText(e.Code))
}

func (e *StatusError) failure() Failure {
	f := Failure{
		Reason:     BadResponse,
		Detail:     e.Error(),
		Status:     e.Code,
		RetryAfter: retryAfter(e.Header),
		MayHaveRun: e.Code < 400 || e.Code > 499,
	}
	if excerpt := oneLine(e.excerpt()); excerpt != "" {
		sent := e.sent.spellings()
		f.Detail += ": " + sent.maskStump(sent.mask(excerpt))
	}
	switch e.Code {
	case http.StatusUnauthorized, http.StatusForbidden:
		f.Reason = AuthRequired
	case http.StatusProxyAuthRequired:
		f.Reason, f.Remedy = AuthRequired, "The outbound proxy is asking; add or renew the proxy's credentials."
	case http.StatusTooManyRequests:
		f.Reason = RateLimited
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusGone, http.StatusUnsupportedMediaType, http.StatusUpgradeRequired, http.StatusNotImplemented:
		f.Reason, f.TryOtherTransport = TransportUnsupported, true
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		f.Reason = Timeout
	case http.StatusBadGateway, http.StatusServiceUnavailable:
		f.Reason = Unreachable
	case http.StatusRequestEntityTooLarge:
		f.Remedy = "Send a smaller request."
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		f.Remedy = "It redirects; set its URL to the MCP endpoint's final address."
	}
	return f
}

// retryAfter reads Retry-After as seconds or as a date (RFC 9110, section
// 10.2.3). A date counts from the server's own clock where that is known.
func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	// ParseUint gives 0 for what is no number, and its maximum on overflow.
	seconds, _ := strconv.ParseUint(value, 10, 32)
	wait := time.Duration(seconds) * time.Second //nolint:gosec // At most 32 bits.
	if at, err := http.ParseTime(value); err == nil {
		now, err := http.ParseTime(h.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		wait = at.Sub(now)
	}
	return min(max(wait, 0), maxRetryAfter)
}
