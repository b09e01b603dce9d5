package console

import (
	"cmp"
	"encoding"
	"encoding/csv"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpgateway/mcp-gateway/internal/invalid"
	"github.com/mcpgateway/mcp-gateway/internal/limit"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A reader takes values from the fields under a prefix, and keeps the first error.
type reader struct {
	*form
	err error
}

func (q *request) read(prefix string) *reader { return &reader{form: q.Form.Under(prefix)} }

func (r *reader) checked(name string) bool { return r.Get(name) == "on" }

func (r *reader) fault(name string, err error) { r.err = cmp.Or(r.err, invalid.Within(name, err)) }

// What a browser makes of a value in a field of one line, and in one of several.
var (
	inLine = strings.NewReplacer("\r", "", "\n", "", "\x00", "\ufffd")
	inBox  = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\ufffd")
)

// text returns a field, or if that is untouched the stored value, of which it may have lost a part.
func (r *reader) text(name string, control *strings.Replacer, stored string) string {
	if r.Get(name) == strings.TrimSpace(control.Replace(stored)) {
		return stored
	}
	return r.Get(name)
}

// list reads items with commas between them. One that holds a comma is in quotes.
func (r *reader) list(name string, stored ...string) (items []string) {
	if r.Get(name) == inLine.Replace(listed(stored)) {
		return stored
	}
	in := csv.NewReader(strings.NewReader(r.Get(name)))
	in.TrimLeadingSpace, in.FieldsPerRecord = true, -1
	lines, err := in.ReadAll()
	if err != nil {
		r.fault(name, errors.New(`put commas between the items, and quotes around one that holds a comma or a doubled quote`))
	}
	for _, item := range slices.Concat(lines...) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// listed writes what list reads.
func listed(items []string) string {
	items = slices.Clone(items)
	for i, item := range items {
		if strings.ContainsAny(item, `,"`) {
			items[i] = `"` + strings.ReplaceAll(item, `"`, `""`) + `"`
		}
	}
	return strings.Join(items, ", ")
}

func onIf(checked bool) string {
	if checked {
		return "on"
	}
	return ""
}

// into leaves the value alone if the field is empty.
func (r *reader) into(name string, value encoding.TextUnmarshaler) {
	if text := r.Get(name); text != "" {
		r.fault(name, value.UnmarshalText([]byte(text)))
	}
}

func (r *reader) limit() (l limit.Limit) {
	r.into("limit.rate", &l.Rate)
	if text := r.Get("limit.concurrency"); text != "" {
		var err error
		if l.Concurrency, err = strconv.Atoi(text); err != nil {
			r.fault("limit.concurrency", errors.New("it must be a whole number"))
		}
	}
	return l
}

// headers reads one from each line, or nil. No error quotes a line, which may be a secret.
func (r *reader) headers() map[string]string {
	headers := map[string]string{}
	for line := range strings.Lines(r.Get("headers")) {
		name, value, ok := strings.Cut(line, ":")
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		if _, twice := headers[name]; twice || !ok && name != "" {
			r.fault("headers", errors.New("each line must be like Name: value, and no name can come twice"))
		} else if ok {
			headers[name] = strings.TrimSpace(value)
		}
	}
	if len(headers) == 0 {
		return nil
	}
	return headers
}

// arguments returns a call's. With none typed, they are an empty object.
func (r *reader) arguments() wire.Value { return wire.Value(cmp.Or(r.Get("arguments"), "{}")) }
