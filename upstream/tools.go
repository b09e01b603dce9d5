package upstream

import (
	"context"
	"reflect"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// toolTraits are the parts of a tool's definition that change how it is called.
type toolTraits struct {
	mirrors   []wire.Mirror
	needsTask bool
}

// traits returns those of the tool that req calls, as of the last list.
func (c *Conn) traits(req *Request) toolTraits {
	return traitsIn(c.learnt.tools.Load(), req)
}

func traitsIn(tools *map[string]toolTraits, req *Request) toolTraits {
	if tools != nil && len(*tools) > 0 && req.Method == "tools/call" {
		return (*tools)[req.Params.Text("name")]
	}
	return toolTraits{}
}

// learnTools records the traits of the listed tools. It takes out those with an
// invalid x-mcp-header, as clients of modern Streamable HTTP must.
func (c *Conn) learnTools(list *List) {
	p := c.Protocol()
	learnt, valid := map[string]toolTraits{}, list.Items[:0]
	for _, item := range list.Items {
		tool := wire.Members(item)
		mirrors, err := wire.Mirrors(tool.Get("inputSchema"))
		if err != nil && p.Modern() && p.Transport == HTTP {
			list.warn("The tool %.64q is withheld: %v.", tool.Text("name"), err)
			continue
		}
		valid = append(valid, item)
		if needsTask := tool.Object("execution").Text("taskSupport") == "required"; needsTask || len(mirrors) > 0 {
			learnt[tool.Text("name")] = toolTraits{mirrors, needsTask}
		}
	}
	list.Items = valid
	c.learnt.tools.Store(&learnt)
}

// exchangeWithHeaders is exchange, but if the server misses a header that its
// tool asks for, it reads the definitions and tries once more. The server
// refuses such a call before running it.
func (c *Conn) exchangeWithHeaders(ctx context.Context, req *Request) (*Reply, error) {
	known := c.learnt.tools.Load() // by the time of the refusal, another call may have listed them
	reply, err := c.exchange(ctx, req)
	if err != nil && req.Method == "tools/call" && hasCode(err, wire.CodeHeaderMismatch) && c.Protocol().Modern() {
		before := traitsIn(known, req).mirrors
		if _, listErr := c.List(ctx, Tools); listErr == nil && !reflect.DeepEqual(before, c.traits(req).mirrors) {
			return c.exchange(ctx, req)
		}
	}
	return reply, err
}
