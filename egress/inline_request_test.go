package egress

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

// understood returns what a server makes of a request's bytes, and what follows it.
func understood(t *testing.T, encoded []byte) string {
	in := bufio.NewReader(bytes.NewReader(encoded))
	req, err := http.ReadRequest(in)
	if err != nil {
		return "malformed"
	}
	dump, err := httputil.DumpRequest(req, true)
	if err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(in)
	return string(dump) + "|" + string(rest)
}

func FuzzAnInlineRequestMeansWhatNetHTTPWouldSend(f *testing.F) {
	f.Add("/mcp", "a=b", "Authorization", "Bearer x", "{}")
	f.Add("", "", "User-Agent", " mine ", "x")
	f.Add("/a b/é\r\n", "", "x-lower", "é", "GET / HTTP/1.1\r\n\r\n")
	f.Add("/", "a\r\nEvil: 1", "X", "1", "x")
	f.Add("/", "", "X", "a\r\nEvil: 1", "x")
	f.Add("/", "", "Content-Length", "1", "xx")
	f.Add("/", "", "User-Agent", "", "x")
	f.Fuzz(func(t *testing.T, path, query, name, value, body string) {
		request := func() *http.Request {
			return &http.Request{
				Method: http.MethodPost, URL: &url.URL{Scheme: "http", Host: "[2001:db8::1]:81", Path: path, RawQuery: query},
				Header: http.Header{"Accept": {"a", "b"}, name: {value}}, Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
			}
		}
		if !suitsInline(request()) || name != "Accept" && strings.EqualFold(name, "Accept") { // whose order would differ
			return
		}
		var theirs bytes.Buffer
		if err := request().Write(&theirs); err != nil {
			t.Fatalf("net/http refuses it: %v", err)
		}
		ours, err := appendRequest(nil, request())
		if err != nil {
			t.Fatal(err)
		}
		if got, want := understood(t, ours), understood(t, theirs.Bytes()); got != want {
			t.Errorf("got %q\nwant %q", got, want)
		}
	})
}

func TestABodyOfAnotherLengthIsNotEncoded(t *testing.T) {
	for _, body := range []string{"", "ab", "abcd"} {
		req := &http.Request{URL: &url.URL{Host: "a"}, Body: io.NopCloser(strings.NewReader(body)), ContentLength: 3}
		if _, err := appendRequest(nil, req); err == nil {
			t.Errorf("%q passed for 3 bytes", body)
		}
	}
}
