package wire

import (
	"encoding/base64"
	"strings"
)

// Headers of Streamable HTTP, in canonical form.
const (
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderSession = "Mcp-Session-Id"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
)

// SubjectKey returns the parameter that says what a method acts on, and that
// Mcp-Name repeats. It is "" for a method without one.
func SubjectKey(method string) string {
	switch method {
	case "tools/call", "prompts/get":
		return "name"
	case "resources/read":
		return "uri"
	case "tasks/get", "tasks/update", "tasks/cancel":
		return "taskId"
	}
	return ""
}

const encodedPrefix, encodedSuffix = "=?base64?", "?="

func isEncoded(s string) bool {
	return strings.HasPrefix(s, encodedPrefix) && strings.HasSuffix(s[len(encodedPrefix):], encodedSuffix)
}

func notPrintable(r rune) bool { return r < ' ' || r > '~' }

// EncodeHeader returns s as the value of an Mcp-Name or Mcp-Param header.
func EncodeHeader(s string) string {
	if isEncoded(s) || s != strings.Trim(s, " ") || strings.ContainsFunc(s, notPrintable) {
		return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(s)) + encodedSuffix
	}
	return s
}

// DecodeHeader undoes EncodeHeader, and reports whether the value was valid.
func DecodeHeader(value string) (string, bool) {
	if !isEncoded(value) {
		return value, !strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && notPrintable(r) })
	}
	s, err := base64.StdEncoding.DecodeString(value[len(encodedPrefix) : len(value)-len(encodedSuffix)])
	return string(s), err == nil
}
