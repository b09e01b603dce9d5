//go:build linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
)

// The upstream echoes. It finds what it needs by searching and not by parsing,
// so that it takes little from the core that it shares with the driver.

// between returns what follows the first start, up to the next of the end bytes.
func between(message []byte, start, ends string) []byte {
	_, rest, _ := bytes.Cut(message, []byte(start))
	return rest[:max(0, bytes.IndexAny(rest, ends))]
}

var toolList = tools(0)

// tools returns 30 definitions, whose descriptions differ with the seed.
func tools(seed int) string {
	all := make([]string, 30)
	for i := range all {
		all[i] = fmt.Sprintf(`{"name":"tool_%d","description":%s,"inputSchema":{"type":"object","properties":{`+
			`"payload":{"description":"What to send back."},"last":{"type":"string","description":"Ends the arguments."},`+
			`"limit":{"type":"integer","minimum":1}},"required":["payload"]},"annotations":{"readOnlyHint":true}}`, i, payload(30*seed+i, 200, flat))
	}
	return strings.Join(all, ",")
}

var resources sync.Map // a size, to that much text

// answer appends the response to a message, or nothing for a notification.
func answer(out, message []byte, kind, listed string) []byte {
	id := between(message[:min(len(message), 40)], `"id":`, ",}")
	if len(id) == 0 {
		return out
	}
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), id...)
	method := string(between(message, `"method":"`, `"`))
	if isLegacy(kind) && method == "server/discover" {
		return append(out, `,"error":{"code":-32601,"message":"Method not found"}}`...)
	}
	if out = append(out, `,"result":{`...); !isLegacy(kind) {
		out = append(out, `"resultType":"complete",`...)
	}
	echo := func() []byte {
		_, rest, _ := bytes.Cut(message, []byte(`"payload":`))
		return rest[:bytes.LastIndex(rest, []byte(`,"last":`))]
	}
	offers := `"capabilities":{"tools":{},"prompts":{},"resources":{}}`
	if kind == member {
		offers = `"capabilities":{"tools":{"listChanged":true}}`
	}
	switch method {
	case call:
		if value := echo(); value[0] == '"' {
			out = append(append(append(out, `"content":[{"type":"text","text":`...), value...), `}]`...)
		} else {
			out = append(append(append(out, `"content":[],"structuredContent":{"items":`...), value...), `}`...)
		}
	case prompt:
		out = append(append(append(out, `"messages":[{"role":"user","content":{"type":"text","text":`...), echo()...), `}}]`...)
	case read:
		size, _ := strconv.Atoi(string(between(message, "file:///", `"`)))
		text, ok := resources.Load(size)
		if !ok {
			text, _ = resources.LoadOrStore(size, payload(0, size, flat))
		}
		out = fmt.Appendf(out, `"ttlMs":0,"cacheScope":"private","contents":[{"uri":"file:///%d","text":%s}]`, size, text)
	case "server/discover":
		out = append(append(out, `"supportedVersions":["2026-07-28"],`...), offers...)
	case "initialize":
		out = append(out, `"protocolVersion":"2025-11-25","serverInfo":{"name":"echo","version":"1"},`+offers...)
	case list:
		out = append(append(append(out, `"tools":[`...), listed...), ']')
	default:
		out = append(out, `"prompts":[{"name":"tool_0"}],"resources":[],"resourceTemplates":[]`...)
	}
	return append(out, "}}"...)
}

// runChild is the upstream as a command, on the given core.
func runChild(core, kind string) error {
	n, err := strconv.Atoi(core)
	if err == nil {
		err = pinProcess(n)
	}
	lines := newLines(os.Stdin)
	for out := []byte(nil); err == nil && lines.Scan(); {
		if out = answer(out[:0], lines.Bytes(), kind, toolList); len(out) > 0 {
			out = append(out, '\n')
			_, err = os.Stdout.Write(out)
		}
	}
	return err
}

func newLines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 64<<20)
	return lines
}
