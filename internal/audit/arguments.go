package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
)

const maxArguments = 256 << 10

func (l *Log) seal(workspace string, arguments []byte) string {
	if len(arguments) == 0 {
		return ""
	}
	if len(arguments) > maxArguments {
		arguments = quote(fmt.Sprintf("cut from %d bytes: %s…", len(arguments), arguments[:maxArguments/8]))
	}
	return l.vault.Seal(arguments, []byte("audit:"+workspace))
}

// unseal returns valid JSON or nil, so that no one record can spoil an export.
func (l *Log) unseal(workspace, sealed string) json.RawMessage {
	if sealed == "" {
		return nil
	}
	arguments, ok := l.vault.Unseal(sealed, []byte("audit:"+workspace))
	switch {
	case !ok:
		return quote("sealed under another secret key")
	case !json.Valid(arguments):
		return quote(string(arguments))
	}
	return bytes.ToValidUTF8(arguments, []byte("\uFFFD"))
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}
