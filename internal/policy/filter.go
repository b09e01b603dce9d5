package policy

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

const redacted = "[redacted]"

// Filters are pattern rules. Each sees the original text, so order is irrelevant.
type Filters []*rule

func (f Filters) selecting(p *probe) (selected Filters) {
	for _, c := range f {
		if c.fit(p) != no {
			selected = append(selected, c)
		}
	}
	return selected
}

// Apply filters JSON from a server: a result, an error or a notification's
// params. It returns v itself, a redacted copy, or else nil and a refusal.
func (f Filters) Apply(v wire.Value) (out wire.Value, denied *Decision) {
	return f.apply(v, inProtocol, nil)
}

var (
	redactors = sync.Pool{New: func() any { return new(redactor) }}
	lenient   = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
)

func (f Filters) apply(v wire.Value, at place, steps *trace) (wire.Value, *Decision) {
	if len(f) == 0 || len(v) == 0 {
		return v, nil
	}
	r := redactors.Get().(*redactor)
	defer func() {
		r.dec.Reset(new(bytes.Buffer))
		r.in, r.out, r.copied, r.found, r.search.spans = nil, nil, 0, nil, nil
		redactors.Put(r)
	}()
	r.filters, r.in, r.last = f, v, f[0]
	r.search.steps = baseSteps + stepsPerByte*len(v)*len(f)
	r.dec.Reset(bytes.NewBuffer(v), lenient...)
	if err := r.walk(at); err != nil {
		why, ok := errors.AsType[refusal](err)
		if !ok {
			why = "the JSON is invalid"
		}
		steps.add(r.last.Name, true, string(why))
		verdict := "withheld the server's answer: %s. The request did run"
		if at == inArguments {
			verdict = "blocked the arguments: %s"
		}
		d := r.last.decision(Deny, r.last.sentence(fmt.Sprintf(verdict, why)))
		return nil, &d
	}
	for _, c := range f {
		if slices.Contains(r.found, c) {
			steps.add(c.Name, true, "its pattern was found and redacted")
		} else {
			steps.add(c.Name, false, "its pattern was not found")
		}
	}
	if r.out == nil {
		return v, nil
	}
	return append(r.out, v[r.copied:]...), nil
}

const (
	errFound     refusal = "its pattern was found"
	errCollision refusal = "redacting would make two keys the same"
	errTooSlow   refusal = "its pattern takes too many steps on this text"
)
