package endpoint_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestALongListArrivesWhole(t *testing.T) {
	t.Parallel()
	var tools []string
	for i := range 20 {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","description":%q,"inputSchema":{"type":"object"}}`, i, strings.Repeat("[]}}", 15_000)))
	}
	list := jsonf("[%s]", strings.Join(tools, ","))
	g := startScript(t, mcptest.ModernHTTP, Script{Methods: map[string]func(*Call) JSON{
		"tools/list": gatewaytest.Always(jsonf(`{"tools":%s}`, list)),
	}})
	for _, c := range eras {
		c.Path = "/mcp/s"
		s := g.Peer(c, "").Start("tools/list", "")
		response := s.Response()
		if !json.Valid([]byte(response)) || response.At("result tools") != list || s.Header.Get("Content-Length") != strconv.Itoa(len(response)) {
			t.Fatalf("%s: got %v and %.200s", c.Version, s.Header, response)
		}
		response.Want(t, "id", "1")
		if c.Version == wire.Modern {
			response.Want(t, "result resultType", `"complete"`)
		}
	}
}
