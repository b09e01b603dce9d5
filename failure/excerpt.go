package failure

import (
	"encoding/json"
	"mime"
	"net/http"
	"strings"
)

// excerpt returns the part of the body that is worth showing.
func (e *StatusError) excerpt() string {
	body := strings.TrimSpace(string(e.Body))
	if body == "" {
		return ""
	}
	if message := jsonMessage(e.Body, 2); message != "" {
		return message
	}
	declared, _, _ := mime.ParseMediaType(e.Header.Get("Content-Type"))
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(e.Body))
	switch {
	// Some frameworks label every plain string as HTML.
	case sniffed == "text/html", strings.HasSuffix(declared, "html") && strings.Contains(body, "<"):
		return "the answer is a web page"
	case !strings.HasPrefix(sniffed, "text/"), strings.EqualFold(body, http.StatusText(e.Code)):
		return ""
	case len(e.Body) == maxBody:
		return body + ellipsis
	}
	return body
}

// jsonMessage finds the message in an OAuth, JSON-RPC or RFC 9457 error, or in
// one like them, looking through at most depth objects.
func jsonMessage(data []byte, depth int) string {
	var message string
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &message) == nil || depth == 0 || json.Unmarshal(data, &fields) != nil {
		return message
	}
	for _, name := range []string{"error_description", "message", "detail", "error", "title"} {
		if message := jsonMessage(fields[name], depth-1); message != "" {
			return message
		}
	}
	return ""
}
