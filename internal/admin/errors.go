package admin

import (
	"errors"
	"fmt"
	"net/http"
)

// An Error is the requester's to fix. So is an *invalid.Error.
type Error struct {
	Status  int // as in HTTP
	Message string
}

func (e *Error) Error() string { return e.Message }

func notFound(what, name string) error {
	return &Error{http.StatusNotFound, fmt.Sprintf("there is no %s %.64q", what, name)}
}

func conflict(format string, args ...any) error {
	return &Error{http.StatusConflict, fmt.Sprintf(format, args...)}
}

func declared(what, name string) error {
	return conflict("the config file declares the %s %q, so it can be changed only there", what, name)
}

// full refuses one more of something. The limits are far above real use.
func full(what string, have, most int) error {
	if have >= most {
		return conflict("there are %d %s already, which is the limit", most, what)
	}
	return nil
}

// translate gives another package's error its status, if it is one of these.
func translate(err error, statuses map[error]int) error {
	for known, status := range statuses {
		if errors.Is(err, known) {
			return &Error{status, known.Error()}
		}
	}
	return err
}
