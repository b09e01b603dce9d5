package wire

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"
)

// The framing of a message as a server-sent event, for Message.Encode.
const (
	EventPrefix = "event: message\ndata: "
	EventSuffix = "\n\n"
)

// maxEventName bounds an event's type and its ID, which is kept, and has to fit a header.
const maxEventName = 8 << 10

// An Event is a server-sent event that has data.
type Event struct {
	Type string // "message" unless the server named another
	Data *Buffer
}

// eventState is what outlives one event, and lets a client resume the stream.
type eventState struct {
	lastID string
	retry  time.Duration
}

// Resumption returns the last event ID and reconnection delay that the stream
// set, each zero if it set none.
func (r *Reader) Resumption() (lastID string, retry time.Duration) {
	return r.events.lastID, r.events.retry
}

// Event returns the next event, parsed as the HTML standard defines (§9.2.6),
// with one allowance: the standard drops a last event that lacks its blank
// line, and this returns it if the stream ended cleanly and it holds whole JSON.
func (r *Reader) Event() (Event, error) {
	r.skipMark()
	defer r.tab.Force(0)
	data := NewBuffer(0)
	kind, id := "", r.events.lastID
	for {
		// Each line is read in behind the data so far, which saves a buffer.
		start := len(data.B)
		err := r.appendLine(data, r.limit+len("data: "), true)
		if err != nil && !errors.Is(err, io.EOF) {
			data.Release()
			return Event{}, err
		}
		line := data.B[start:]
		data.B = data.B[:start]
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			data.B = append(append(data.B, value...), '\n')
		case "event":
			if kind = "message"; string(value) != kind {
				kind = string(value[:min(len(value), maxEventName)])
			}
		case "id":
			if bytes.IndexByte(value, 0) < 0 && len(value) <= maxEventName {
				id = string(value)
			}
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				r.events.retry = time.Duration(ms) * time.Millisecond
			}
		}
		if err != nil && !isJSON(data.B) {
			data.Release()
			return Event{}, err
		}
		if err == nil && len(line) > 0 {
			continue
		}
		if r.events.lastID = id; len(data.B) == 0 {
			kind = ""
			continue
		}
		if kind == "" {
			kind = "message"
		}
		data.B = data.B[:len(data.B)-1]
		return Event{kind, data}, nil
	}
}

func isJSON(data []byte) bool {
	s := scanner{data: data}
	return s.peek() == '{' && s.skip() == nil && s.end() == nil
}
