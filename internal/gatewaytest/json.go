package gatewaytest

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// JSON is a value exactly as it was sent. It is "" if there is none.
type JSON string

// JSONf formats a value.
func JSONf(format string, args ...any) JSON { return JSON(fmt.Sprintf(format, args...)) }

// At returns the value at a path of names and indexes, separated by spaces.
func (j JSON) At(path string) JSON {
	for step := range strings.FieldsSeq(path) {
		var members map[string]json.RawMessage
		var elements []json.RawMessage
		if i, err := strconv.Atoi(step); err == nil && json.Unmarshal([]byte(j), &elements) == nil && i < len(elements) {
			j = JSON(elements[i])
		} else if json.Unmarshal([]byte(j), &members) == nil {
			j = JSON(members[step])
		} else {
			return ""
		}
	}
	return j
}

// Text returns the content of the string at a path, or "".
func (j JSON) Text(path string) (text string) {
	_ = json.Unmarshal([]byte(j.At(path)), &text)
	return text
}

// With returns an object with one more member in front.
func (j JSON) With(name string, value JSON) JSON {
	rest := strings.TrimSpace(strings.TrimPrefix(string(j), "{"))
	if rest == "" || rest == "}" {
		return JSONf("{%q:%s}", name, value)
	}
	return JSONf("{%q:%s,%s", name, value, rest)
}

// Want fails the test unless the value at a path is spelt as wanted.
func (j JSON) Want(t testing.TB, path string, want JSON) {
	t.Helper()
	if got := j.At(path); got != want {
		t.Errorf("%s = %.500s, want %.500s, in %.2000s", path, got, want, j)
	}
}

// WantError fails the test unless j is an error with the code, whose message holds the words.
func (j JSON) WantError(t testing.TB, code int, words string) {
	t.Helper()
	if j.At("error code") != JSONf("%d", code) || !strings.Contains(j.Text("error message"), words) {
		t.Errorf("got %.2000s, want error %d with %q", j, code, words)
	}
}
