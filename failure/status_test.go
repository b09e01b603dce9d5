package failure_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mcpgateway/mcp-gateway/failure"
)

// answer returns the error for a real server's answer.
func answer(t *testing.T, code int, header http.Header, body string) error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), header)
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	return post(t.Context(), &http.Transport{}, server.URL)
}

func TestStatuses(t *testing.T) {
	for want, codes := range map[verdict][]int{
		{reason: failure.AuthRequired}:                                           {401, 403},
		{reason: failure.AuthRequired, says: "proxy"}:                            {407},
		{reason: failure.RateLimited}:                                            {429},
		{reason: failure.TransportUnsupported, tryOther: true}:                   {400, 404, 405, 406, 410, 415, 426},
		{reason: failure.TransportUnsupported, tryOther: true, mayHaveRun: true}: {501},
		{reason: failure.Timeout}:                                                {408},
		{reason: failure.Timeout, mayHaveRun: true}:                              {504},
		{reason: failure.Unreachable, mayHaveRun: true}:                          {502, 503},
		{reason: failure.BadResponse}:                                            {402, 409, 413, 422},
		{reason: failure.BadResponse, mayHaveRun: true}:                          {202, 302, 304, 500, 599},
	} {
		for _, code := range codes {
			err := answer(t, code, nil, "401 rate limit timeout")
			want.check(t, err)
			if f := failure.Classify(err); f.Status != code || strings.Contains(err.Error(), "rate limit") {
				t.Errorf("%d gave status %d and the text %q", code, f.Status, err)
			}
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"30":                            30 * time.Second,
		"Mon, 01 Jan 2001 00:02:00 GMT": 2 * time.Minute,
		"Sun, 31 Dec 2000 00:00:00 GMT": 0,
		"99999999999999999999999":       24 * time.Hour,
		"-5":                            0,
		"soon":                          0,
	} {
		err := answer(t, 429, http.Header{"Retry-After": {value}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}, "")
		if got := failure.Classify(err).RetryAfter; got != want {
			t.Errorf("Retry-After: %s gave %v, want %v", value, got, want)
		}
	}
}

func TestBodyExcerpts(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", `{"error":"invalid_grant","error_description":"It expired"}`, ": It expired"},
		{"application/json", `{"jsonrpc":"2.0","error":{"code":-32000,"message":"No session"}}`, ": No session"},
		{"application/problem+json", `{"title":"Nope","detail":"Plan too small"}`, ": Plan too small"},
		{"text/plain", `{"message":null,"error":"denied"}`, ": denied"},
		{"application/json", `{"code":7}`, `: {"code":7}`},
		{"text/plain", "<!DOCTYPE html><p>Sign in", ": the answer is a web page"},
		{"text/html; charset=utf-8", "<center>nginx</center>", ": the answer is a web page"},
		{"text/html", "Wrong tenant", ": Wrong tenant"},
		{"application/json", `{"message":"No route /hunter2/mcp for hunter2"}`, ": No route [redacted] for [redacted]"},
		{"text/plain", "Forbidden\n", ""},
		{"text/plain", "\x1f\x8b\x08\x00\x00", ""},
	} {
		f := failure.Classify(answer(t, 403, http.Header{"Content-Type": {c.contentType}}, c.body))
		if want := "HTTP 403 Forbidden" + c.want; f.Detail != want {
			t.Errorf("%q gave %q, want %q", c.body, f.Detail, want)
		}
	}
}

func TestOnlyTheStartOfABodyIsReadAndNoHalfSecretShows(t *testing.T) {
	const secret = "correct-horse-battery"
	body := strings.NewReader(strings.Repeat(" ", 16<<10-15) + secret + strings.Repeat("x", 1<<20))
	err := failure.FromResponse(&http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(body)})
	if read := int(body.Size()) - body.Len(); read != 16<<10 {
		t.Errorf("read %d bytes", read)
	}
	if got := (failure.Secrets{secret}).Classify(err).Detail; got != "HTTP 403 Forbidden: [redacted]…" {
		t.Errorf("got %q", got)
	}
}
