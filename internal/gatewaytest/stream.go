package gatewaytest

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// patience is how long a test waits for what should come at once.
const patience = time.Minute

// A Stream is the messages of one HTTP response, or of a pipe.
type Stream struct {
	Status int // 0 on a pipe
	Header http.Header

	t        testing.TB
	body     io.Closer
	messages chan JSON
}

// newStream reads a message from each line that has the prefix.
func newStream(t testing.TB, body io.ReadCloser, prefix string) *Stream {
	s := &Stream{t: t, body: body, messages: make(chan JSON, 4096)}
	go func() {
		defer close(s.messages)
		defer body.Close()
		for lines, err := bufio.NewReader(body), error(nil); err == nil; {
			var line string
			line, err = lines.ReadString('\n')
			if message, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok && message != "" {
				s.messages <- JSON(strings.TrimSpace(message))
			}
		}
	}()
	return s
}

// Next returns the next message, or "" at the end.
func (s *Stream) Next() JSON {
	s.t.Helper()
	select {
	case m := <-s.messages:
		return m
	case <-time.After(patience):
		s.t.Fatal("the stream is silent")
		return ""
	}
}

// Until skips to the next message with a method. A response has the method "".
func (s *Stream) Until(method string) JSON {
	s.t.Helper()
	for {
		m := s.Next()
		if m == "" {
			s.t.Fatalf("the stream (status %d) ended before a message with the method %q", s.Status, method)
		} else if m.Text("method") == method {
			return m
		}
	}
}

// Response skips to the next response.
func (s *Stream) Response() JSON {
	s.t.Helper()
	return s.Until("")
}

// Rest waits for the end, and returns the messages before it.
func (s *Stream) Rest() (messages []JSON) {
	s.t.Helper()
	for m := s.Next(); m != ""; m = s.Next() {
		messages = append(messages, m)
	}
	return messages
}

// Close drops the connection.
func (s *Stream) Close() { s.body.Close() }

// Poll returns the next message if it has come already, and otherwise "".
func (s *Stream) Poll() JSON {
	select {
	case m := <-s.messages:
		return m
	default:
		return ""
	}
}
