package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/store"
)

const maxArguments = 256 << 10

func binding(workspace string) []byte { return []byte("audit:" + workspace) }

func (l *Log) seal(workspace string, arguments []byte) string {
	if len(arguments) == 0 {
		return ""
	}
	if len(arguments) > maxArguments {
		arguments = quote(fmt.Sprintf("cut from %d bytes: %s…", len(arguments), arguments[:maxArguments/8]))
	}
	return l.vault.Seal(arguments, binding(workspace))
}

// unseal returns valid JSON or nil, so that no one record can spoil an export.
func (l *Log) unseal(workspace, sealed string) json.RawMessage {
	if sealed == "" {
		return nil
	}
	arguments, ok := l.vault.Unseal(sealed, binding(workspace))
	switch {
	case !ok:
		return quote("sealed under another secret key")
	case !json.Valid(arguments):
		return quote(string(arguments))
	}
	return bytes.ToValidUTF8(arguments, []byte("\uFFFD"))
}

// Reseal is the store.AuditResealer.
func Reseal(workspace, body string, reseal store.Resealer) (string, error) {
	entries, err := decodeEntries(nil, body)
	resealed := make([]byte, 0, len(body))
	for _, e := range entries {
		if _, sealed := e.decode(); sealed != "" { // whose length stays the same
			at := strings.LastIndex(e.head, sealed)
			e.head = e.head[:at] + reseal(sealed, binding(cmp.Or(e.workspace, workspace))) + e.head[at+len(sealed):]
		}
		resealed = appendEntry(resealed, e.id, e.workspace, e.head, e.ending)
	}
	return string(resealed), err
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}
