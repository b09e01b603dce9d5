package catalog_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/mcpgateway/mcp-gateway/internal/catalog"
	"github.com/mcpgateway/mcp-gateway/internal/gatewaytest"
	"github.com/mcpgateway/mcp-gateway/internal/mcptest"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func build(server string, kind wire.Kind, definitions ...string) *catalog.Listing {
	var offer catalog.Offer
	for _, definition := range definitions {
		offer.Lists[kind] = append(offer.Lists[kind], wire.Value(definition))
	}
	return catalog.Build(server, offer)
}

// A repair is the members of a definition beside its name, what is listed of
// them, and the warning that says why, if one is due.
type repair struct {
	kind              wire.Kind
	in, want, warning string
}

const (
	withheld = "withheld"
	input    = `"inputSchema":{"type":"object"}`
)

func schema(members string) string { return `"inputSchema":{"type":"object",` + members + `}` }
func output(members string) string {
	return input + `,"outputSchema":{"type":"object",` + members + `}`
}

func (r repair) definition(name, members string) string {
	if r.kind == wire.Resources || r.kind == wire.Templates {
		name += `","` + wire.Kinds[r.kind].Key + `":"test:` + name
	}
	return strings.TrimSuffix(`{"name":"`+name+`",`+members, ",") + "}"
}

var repairs = []repair{
	{wire.Tools, ``, input, ""},
	{wire.Tools, `"inputSchema":null,"description":null,"outputSchema":null`, input, ""},
	{wire.Tools, `"inputSchema":{}`, input, ""},
	{wire.Tools, `"inputSchema":true`, input, ""},
	{wire.Tools, `"inputSchema":{"type":["object","null"]}`, input, ""},
	{wire.Tools, `"inputSchema":[],"annotations":[],"_meta":[]`, input + `,"annotations":{},"_meta":{}`, ""},
	{wire.Tools, schema(`"properties":[],"required":null`), schema(`"properties":{}`), ""},
	{wire.Tools, schema(`"properties":{"a":true,"b":false,"c":[]}`), schema(`"properties":{"a":{},"b":{"not":{}},"c":{}}`), ""},
	{wire.Tools, schema(`"anyOf":[{"items":{"properties":{"a":true}}}]`), schema(`"anyOf":[{"items":{"properties":{"a":{}}}}]`), ""},
	{wire.Tools, `"title":5,"title":"last",` + input, `"title":"last",` + input, ""},
	{wire.Tools, "\"title\":\"a\xffb\"," + input, "\"title\":\"a\ufffdb\"," + input, ""},
	{wire.Tools, input + `,"execution":{"taskSupport":"sometimes"}`, input, ""},
	{wire.Tools, input + `,"icons":[{"src":"a:b","sizes":"48x48","theme":"blue"}]`, input + `,"icons":[{"src":"a:b"}]`, "theme"},
	{wire.Tools, `"inputSchema":"{}"`, withheld, "not an object"},
	{wire.Tools, `"inputSchema":{"type":"string"}`, withheld, "does not describe an object"},
	{wire.Tools, schema(`"required":true`), withheld, "required"},
	{wire.Tools, schema(`"properties":{"a":"string"}`), withheld, "has no schema"},
	{wire.Tools, schema(`"properties":{"a":{"maximum":1e999}}`), withheld, "too large"},
	{wire.Tools, schema(`"default":` + strings.Repeat("[", 900) + strings.Repeat("]", 900)), withheld, "nested"},
	{wire.Tools, schema(`"properties":{"a":{"type":"object","x-mcp-header":"A"}}`), withheld, "x-mcp-header"},
	{wire.Tools, `"description":5`, withheld, "description"},
	{wire.Tools, `"annotations":{"readOnlyHint":"true"}`, withheld, "readOnlyHint"},
	{wire.Tools, `"icons":["a:b"]`, withheld, "src"},
	{wire.Tools, `"outputSchema":7`, input, "outputSchema"},
	{wire.Tools, output(`"properties":{"a":{"$ref":"#/$defs/Gone"}}`), input, "leads nowhere"},
	{wire.Tools, output(`"properties":{"a":{"$ref":"other.json"}}`), input, "leads nowhere"},
	{wire.Tools, output(`"properties":{"a":{"type":"str"}}`), input, "JSON type"},
	{wire.Tools, output(`"properties":{"a":{"required":true}}`), input, "required"},
	{wire.Tools, output(`"properties":{"a":{"pattern":"(?P<a>x)"}}`), input, "pattern"},
	{wire.Tools, output(`"properties":{"a":{"pattern":"(?i)x"}}`), input, "pattern"},
	{wire.Tools, output(`"properties":{"a":{"pattern":"\\Ax"}}`), input, "pattern"},
	{wire.Tools, output(`"properties":{"a":{"nullable":true}}`), input, "nullable"},
	{wire.Tools, output(`"properties":{"a":{"id":"x"}}`), input, "draft 4"},
	{wire.Tools, output(`"properties":{"a":{"items":null}}`), input, "not a schema"},
	{wire.Prompts, `"arguments":[{"name":"a","required":null}]`, `"arguments":[{"name":"a"}]`, ""},
	{wire.Prompts, `"arguments":[{"description":"a"}]`, withheld, "name"},
	{wire.Prompts, `"arguments":{"a":"b"}`, withheld, "array"},
	{wire.Resources, `"size":1.5`, ``, "size"},
	{wire.Resources, `"annotations":{"priority":5}`, `"annotations":{}`, "priority"},
	{wire.Resources, `"annotations":{"audience":["admin"]}`, `"annotations":{}`, "audience"},
	{wire.Resources, `"annotations":{"lastModified":"2025-01-02T03:04:05"}`, `"annotations":{}`, "lastModified"},
	{wire.Templates, `"mimeType":null`, ``, ""},
	{wire.Templates, `"mimeType":["a"]`, withheld, "mimeType"},
}

func TestAMalformedDefinitionIsRepairedOrWithheldWithItsReason(t *testing.T) {
	for _, r := range repairs {
		l, want := build("s", r.kind, r.definition("x", r.in)), "[]"
		if r.want != withheld {
			want = "[" + r.definition("x", r.want) + "]"
		}
		got, warnings := catalog.Join(r.kind, catalog.View{}, nil, l), strings.Join(l.Warnings, "\n")
		if string(got) != want || !strings.Contains(warnings, r.warning) || r.warning == "" && warnings != "" {
			t.Errorf("%.200s\n got %.200s, %q\nwant %s, %q", r.in, got, warnings, want, r.warning)
		}
	}
}

func TestTheOfficialClientListsWhatIsLeft(t *testing.T) {
	var lists [len(wire.Kinds)][]string
	want := [len(wire.Kinds)]int{wire.Tools: 1} // gateway_status
	for i, r := range repairs {
		if lists[r.kind] = append(lists[r.kind], r.definition(fmt.Sprint("x", i), r.in)); r.want != withheld {
			want[r.kind]++
		}
	}
	server := mcptest.NewCanned()
	for kind, names := range wire.Kinds {
		server.Set(names.Method, `{"`+names.Field+`":[`+strings.Join(lists[kind], ",")+`]}`)
	}
	g := gatewaytest.Start(t, gatewaytest.Servers{"s": {URL: mcptest.Listen(t, server)}}.YAML())
	for _, version := range []string{wire.Modern, wire.LatestLegacy} {
		c := g.Connect(gatewaytest.Client{Version: version})
		got := [...]int{count(t, c.Tools), count(t, c.Prompts), count(t, c.Resources), count(t, c.ResourceTemplates)}
		if got != want {
			t.Errorf("a client of %s lists %v, want %v", version, got, want)
		}
	}
	if status := g.Run("status"); !strings.Contains(status, "is withheld from its tools: its inputSchema is not an object") {
		t.Errorf("status does not say why:\n%s", status)
	}
}

func count[Params, Item any](t *testing.T, list func(context.Context, *Params) iter.Seq2[Item, error]) (n int) {
	t.Helper()
	for _, err := range list(t.Context(), nil) {
		if n++; err != nil {
			t.Fatal(err)
		}
	}
	return n
}

func TestASoundDefinitionLosesOnlyItsWhiteSpace(t *testing.T) {
	for kind, sound := range map[wire.Kind]string{
		wire.Tools: `{"x-unknown":[9007199254740993,1.0,1E2,null],"name":"x","description":"\u00e9\/<\ud83d",` +
			`"annotations":{"readOnlyHint":false,"other":null},"execution":{"taskSupport":"forbidden"},"_meta":{"a":null},` +
			`"inputSchema":{"properties":{"gr\u00f6\u00dfe":{"const":true,"properties":{"\u003c":{}}}},"additionalProperties":false,"type":"object"},` +
			`"outputSchema":{"type":"array","items":{"anyOf":[{"$ref":"#/$defs/a~1b%20c"},{"$ref":"#/items/anyOf/0"},{"$ref":"#"}]},` +
			`"$defs":{"a/b c":{"type":["string","null"],"pattern":"^(?!x)[\\w\\-\\.]\\\\A\\(?P","properties":{"type":{},"$ref":{}}}}}}`,
		wire.Resources: `{"uri":"a:b","name":"x","size":0,"icons":[{"src":"a:b","sizes":["any"],"theme":"dark"}],` +
			`"annotations":{"audience":["user"],"priority":0.50,"lastModified":"2025-01-02T03:04:05.678+01:00"}}`,
	} {
		var spaced bytes.Buffer
		if err := json.Indent(&spaced, []byte(sound), "", "\t"); err != nil {
			t.Fatal(err)
		}
		l := build("s", kind, spaced.String())
		if got := catalog.Join(kind, catalog.View{}, nil, l); string(got) != "["+sound+"]" || l.Warnings != nil {
			t.Errorf(" got %s, %q\nwant [%s]", got, l.Warnings, sound)
		}
		if catalog.Changes(l, build("s", kind, sound)) != nil {
			t.Error("white space counts as a change")
		}
	}
}

func TestLegacyClientsGetOnlyOutputSchemasOfObjects(t *testing.T) {
	l := build("s", wire.Tools, `{"name":"x",`+input+`,"outputSchema":{"type":"array"}}`)
	if got := catalog.Join(wire.Tools, catalog.View{ObjectOutputs: true}, nil, l); string(got) != `[{"name":"x",`+input+`}]` {
		t.Errorf("got %s", got)
	}
}
