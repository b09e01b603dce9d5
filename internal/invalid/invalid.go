// Package invalid has the error for input that its author must correct. The API
// shows its field, and the config file turns the field into a line number.
package invalid

import (
	"errors"
	"fmt"
	"strings"
)

// An Error says what is wrong with one field.
type Error struct {
	Field   string // a path such as "rules[2].when"
	Problem string // quotes no secret
}

func (e *Error) Error() string { return e.Field + ": " + e.Problem }

// Field returns an *Error.
func Field(field, format string, args ...any) error {
	return &Error{field, fmt.Sprintf(format, args...)}
}

// Within places err under a field. Nil stays nil, and an error of another type
// becomes that field's problem.
func Within(field string, err error) error {
	if err == nil {
		return nil
	}
	inner, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return &Error{field, err.Error()}
	case strings.HasPrefix(inner.Field, "["):
		return &Error{field + inner.Field, inner.Problem}
	}
	return &Error{field + "." + inner.Field, inner.Problem}
}
