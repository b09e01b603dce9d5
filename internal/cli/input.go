package cli

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const headerUsage = "a header to send, as `'Name: value'`, or @FILE or @- with one on each line; repeatable"

func parseHeaders(cmd *cobra.Command, flags []string) (http.Header, error) {
	var lines []string
	for _, flag := range flags {
		text, err := orFromFile(cmd, flag)
		if err != nil {
			return nil, fmt.Errorf("--header: %w", err)
		}
		if strings.HasPrefix(flag, "@") {
			lines = append(lines, strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })...)
		} else {
			lines = append(lines, text)
		}
	}
	header := http.Header{}
	for i, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			// Quoting it could show a secret.
			return nil, usagef("--header number %d must be like 'Name: value', on one line", i+1)
		}
		header.Add(name, value)
	}
	return header, nil
}

// openInput opens a file, or for "-" standard input.
func openInput(cmd *cobra.Command, name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(fromHome(name))
}

const maxSecretFile = 64 << 10

// orFromFile returns text, or for @FILE what that holds. Other users can see a
// command line, and the shell's history keeps it.
func orFromFile(cmd *cobra.Command, text string) (string, error) {
	name, isFile := strings.CutPrefix(text, "@")
	if !isFile {
		return text, nil
	}
	in, err := openInput(cmd, name)
	if err != nil {
		return "", err
	}
	defer in.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxSecretFile+1))
	if err != nil {
		return "", err
	}
	text = strings.TrimSpace(string(content))
	if text == "" || len(content) > maxSecretFile {
		return "", fmt.Errorf("@%s must hold 1 to %d bytes", name, maxSecretFile)
	}
	return text, nil
}
