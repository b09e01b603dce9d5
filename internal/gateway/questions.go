package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
	"github.com/mcpgateway/mcp-gateway/upstream"
)

// asking returns ask, with each question vetted first.
func (from *source) asking(ask upstream.AskFunc) upstream.AskFunc {
	return func(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
		params, err := from.inspect(params)
		if err == nil {
			params, err = from.question(method, params)
		}
		if err != nil {
			return nil, rpcError(err)
		}
		return ask(ctx, method, params)
	}
}

// questions vets the inputRequests of a result or a task.
func (from *source) questions(all wire.Object) (wire.Object, error) {
	for i, m := range all {
		q := wire.Members(m.Value)
		params, err := from.question(q.Text("method"), q.Object("params"))
		if err != nil {
			return nil, err
		}
		if len(params) > 0 {
			all[i].Value = q.With("params", params.JSON()).JSON()
		}
	}
	return all, nil
}

// question refuses what the client cannot answer, which would leave the server
// waiting, and signs the rest.
func (from *source) question(method string, params wire.Object) (wire.Object, error) {
	declared := from.client.Capabilities
	var needs []string
	switch method {
	case "elicitation/create":
		needs = from.client.elicitationNeeds(params)
	case "sampling/createMessage":
		needs = []string{"sampling"}
		if wire.LongerThan(params.Get("tools"), 0) {
			needs = append(needs, "tools")
		}
	case "roots/list":
		needs = []string{"roots"}
		if !from.server.TakesRoots() {
			return nil, wire.Errorf(wire.CodeInvalidRequest,
				"server %q asked for the client's roots, which reach a command only if its entry says roots: true", from.server.Name)
		}
	default:
		return nil, wire.Errorf(wire.CodeMethodNotFound, "the gateway does not pass %.64q on to clients", method)
	}
	if !wire.IsObject(declared.At(needs...)) {
		return nil, missingCapability(fmt.Sprintf("server %q", from.server.Name), needs...)
	}
	return from.signed(method, params), nil
}

// elicitationNeeds returns the path of the capability that a question needs.
func (c *Client) elicitationNeeds(params wire.Object) []string {
	if params.Text("mode") == "url" {
		return []string{"elicitation", "url"}
	} else if c.Capabilities.At("elicitation", "url") != nil {
		return []string{"elicitation", "form"}
	}
	return []string{"elicitation"} // an empty capability stands for forms
}

// signed returns a question that shows which server asks, if there are several.
func (from *source) signed(method string, params wire.Object) wire.Object {
	if !from.client.namespaced() {
		return params
	}
	if method == "elicitation/create" {
		params = params.With("message", wire.String("["+from.server.Name+"] "+params.Text("message")))
	}
	return params.WithMeta(params.Object("_meta").With(metaServer, wire.String(from.server.Name)))
}

// signedURLs signs the questions in the data of the error CodeURLRequired.
func (from *source) signedURLs(data wire.Object) wire.Object {
	questions := wire.Elements(data.Get("elicitations"))
	if questions == nil {
		return data
	}
	for i, params := range questions {
		questions[i] = from.signed("elicitation/create", wire.Members(params)).JSON()
	}
	return data.With("elicitations", wire.Array(questions...))
}

func missingCapability(who string, path ...string) *wire.Error {
	required := wire.EmptyObject
	for _, name := range slices.Backward(path) {
		required = wire.Object{}.With(name, required).JSON()
	}
	return wire.Errorf(wire.CodeMissingCapability, "%s needs the client capability %q, which this client did not declare", who, strings.Join(path, ".")).
		WithData(wire.Object{}.With("requiredCapabilities", required))
}
