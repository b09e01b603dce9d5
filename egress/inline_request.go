package egress

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
)

// maxInlineBody fits a socket's buffer, so writing it cannot wait on a server
// that answers without reading.
const maxInlineBody = 32 << 10

// suitsInline reports whether a request, whose host has been checked, is a small
// and plain POST without TLS.
//
// An http.Transport hands each request to one goroutine and takes the response
// from another, which for such a request is a fifth of what a whole proxy spends.
// It needs none of what they are for: no HTTP/2, no writing while reading, and
// no retry. So it is made on the caller's goroutine. Whatever is unusual or
// malformed is left to the Transport.
func suitsInline(req *http.Request) bool {
	return canProbe && req.URL.Scheme == "http" && req.Method == http.MethodPost &&
		req.Body != nil && req.ContentLength > 0 && req.ContentLength <= maxInlineBody && !req.Close &&
		len(req.Trailer)+len(req.TransferEncoding) == 0 && (req.Host == "" || req.Host == req.URL.Host) &&
		req.URL.Opaque == "" && consistsOf(req.URL.RawQuery, &queryBytes) && headersArePlain(req.Header) &&
		!tracesWriting(httptrace.ContextClientTrace(req.Context()))
}

func tracesWriting(t *httptrace.ClientTrace) bool {
	return t != nil && (t.WroteHeaderField != nil || t.WroteHeaders != nil || t.WroteRequest != nil)
}

// framingHeaders are those that net/http acts on, or writes itself. It also writes
// Content-Length, but a proxy's requests all have that, so it is just left out.
var framingHeaders = []string{"Host", "Transfer-Encoding", "Trailer", "Connection", "Upgrade", "Expect"}

func headersArePlain(h http.Header) bool {
	for name, values := range h {
		if name == "" || !consistsOf(name, &nameBytes) || slices.Contains(framingHeaders, name) {
			return false
		}
		if name == "User-Agent" && (len(values) != 1 || values[0] == "") {
			return false
		}
		for _, value := range values {
			if !consistsOf(value, &valueBytes) {
				return false
			}
		}
	}
	return true
}

// What RFC 9110 allows in a header's name (§5.6.2) and value (§5.5, less the tab).
var (
	nameBytes  = byteSet(func(c byte) bool { return c > ' ' && c <= '~' && strings.IndexByte(`"(),/:;<=>?@[\]{}`, c) < 0 })
	valueBytes = byteSet(func(c byte) bool { return c >= ' ' && c != 0x7f })
	queryBytes = byteSet(func(c byte) bool { return c > ' ' && c != 0x7f })
)

func byteSet(has func(c byte) bool) (set [256]bool) {
	for c := range set {
		set[c] = has(byte(c))
	}
	return set
}

func consistsOf(s string, set *[256]bool) bool {
	for i := range len(s) {
		if !set[s[i]] {
			return false
		}
	}
	return true
}

// appendRequest encodes a request that suitsInline, as Request.Write would but
// for the order of its headers. Sorting and formatting those is most of that
// method's cost. It closes the body.
func appendRequest(b []byte, req *http.Request) ([]byte, error) {
	defer req.Body.Close()
	b = append(append(append(b, "POST "...), req.URL.RequestURI()...), " HTTP/1.1\r\nHost: "...)
	b = append(append(b, req.URL.Host...), "\r\nContent-Length: "...)
	b = strconv.AppendInt(b, req.ContentLength, 10)
	if req.Header["User-Agent"] == nil {
		b = append(b, "\r\nUser-Agent: Go-http-client/1.1"...)
	}
	for name, values := range req.Header {
		if name == "Content-Length" {
			continue
		}
		for _, value := range values {
			b = append(append(append(append(b, "\r\n"...), name...), ": "...), value...)
		}
	}
	b = append(b, "\r\n\r\n"...)

	// Room for one byte more shows a body that is too long.
	head, size := len(b), int(req.ContentLength)
	b = slices.Grow(b, size+1)
	n, err := io.ReadFull(req.Body, b[head:head+size+1])
	switch {
	case err != nil && err != io.EOF && err != io.ErrUnexpectedEOF:
		return b, err
	case n != size:
		return b, fmt.Errorf("the request's body does not have its ContentLength of %d bytes", size)
	}
	return b[:head+size], nil
}
