package api

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
)

// A field or filter that is left out selects everything. So what a lenient reader
// would drop, such as a null or a script's empty variable, is refused here.

const maxDepth = 128

var strictJSON = huma.Format{
	Marshal: huma.DefaultJSONFormat.Marshal,
	Unmarshal: func(data []byte, v any) error {
		if err := checkJSON(data); err != nil {
			return err
		}
		err := json.Unmarshal(data, v, json.RejectUnknownMembers(true))
		if e, ok := errors.AsType[*json.SemanticError](err); ok {
			return invalid.Within(fieldAt(e.JSONPointer), cmp.Or(e.Err, errors.New("it is not of the right type")))
		} else if err != nil {
			return invalid.Field("the body", "it must be one JSON object")
		}
		return nil
	},
}

// checkJSON refuses bad syntax, invalid UTF-8, duplicate keys, deep nesting, and
// null anywhere but in a tool's arguments.
func checkJSON(data []byte) error {
	in := jsontext.NewDecoder(bytes.NewBuffer(data))
	field := "" // of the body itself, within which the decoder is
	for {
		token, err := in.ReadToken()
		if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			if errors.Is(err, jsontext.ErrDuplicateName) {
				return invalid.Field(fieldAt(e.JSONPointer), "it is given twice")
			}
			return invalid.Field(fieldAt(e.JSONPointer), "it is not valid JSON in UTF-8, at byte %d", e.ByteOffset)
		}
		switch kind, read := in.StackIndex(in.StackDepth()); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case in.StackDepth() > maxDepth:
			return invalid.Field(fieldAt(in.StackPointer()), "it is nested more than %d deep", maxDepth)
		case in.StackDepth() == 1 && kind == '{' && read%2 == 1:
			field = token.String()
		case token.Kind() == 'n' && field != "arguments":
			return invalid.Field(fieldAt(in.StackPointer()), "it cannot be null; give a value, or leave it out")
		}
	}
}

func fieldAt(pointer jsontext.Pointer) string {
	var path strings.Builder
	for step := range pointer.Tokens() {
		if _, err := strconv.Atoi(step); err == nil {
			path.WriteString("[" + step + "]")
		} else {
			path.WriteString("." + step)
		}
	}
	return fmt.Sprintf("%.128s", cmp.Or(strings.TrimPrefix(path.String(), "."), "the body"))
}

func checkQuery(raw string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return invalid.Field("query", "it is malformed; percent-encode each %% and ;")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch field := fmt.Sprintf("query.%.64s", name); {
		case len(query[name]) > 1:
			return invalid.Field(field, "it is given twice")
		case query[name][0] == "":
			return invalid.Field(field, "it is empty; give a value, or leave it out")
		}
	}
	return nil
}
