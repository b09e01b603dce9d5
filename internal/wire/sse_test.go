package wire

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
)

type readEvent struct {
	kind, data, lastID string
	retry              time.Duration
}

// slowEvents is the HTML standard's algorithm, and the allowance for a last event.
func slowEvents(stream string) (events []readEvent) {
	stream = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, "\uFEFF"))
	var e readEvent
	var data []string
	dispatch := func() {
		if e.data = strings.Join(data, "\n"); e.kind == "" {
			e.kind = "message"
		}
		if data != nil {
			events = append(events, e)
		}
		e.kind, data = "", nil
	}
	for line := range strings.Lines(stream) {
		field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		value = strings.TrimPrefix(value, " ")
		ms, notNumber := strconv.ParseUint(value, 10, 32)
		switch {
		case line == "\n":
			dispatch()
		case field == "data":
			data = append(data, value)
		case field == "event":
			e.kind = value
		case field == "id" && !strings.Contains(value, "\x00"):
			e.lastID = value
		case field == "retry" && notNumber == nil:
			e.retry = time.Duration(ms) * time.Millisecond
		}
	}
	if last := strings.Join(data, "\n"); json.Valid([]byte(last)) && strings.TrimSpace(last)[0] == '{' {
		dispatch()
	}
	return events
}

// chunks returns a reader that gives the text in pieces of seeded sizes.
func chunks(text string, seed uint64) io.Reader {
	random := rand.New(rand.NewPCG(seed, 0))
	var pieces []io.Reader
	for text != "" {
		n := min(1+random.IntN(1<<(seed%16)), len(text))
		pieces, text = append(pieces, strings.NewReader(text[:n])), text[n:]
	}
	return io.MultiReader(pieces...)
}

func readEvents(in io.Reader, limit int) (events []readEvent, err error) {
	r := NewReader(in, limit)
	defer r.Release()
	for {
		event, err := r.Event()
		if err != nil {
			return events, err
		}
		id, retry := r.Resumption()
		events = append(events, readEvent{event.Type, string(event.Data.B), id, retry})
		event.Data.Release()
	}
}

func FuzzEventsAgreeWithTheStandardInAnyChunks(f *testing.F) {
	for _, seed := range []string{
		"event: message\ndata: {}\n\n", "\uFEFFdata:a\r\ndata:  b\r\n\r\n: note\rdata\r\r", "\xef\xbbdata: a\n\n",
		"id: 1\nretry: 50\ndata:\n\nevent: ping\n\nid\ndata: x\n\nid: \x00\nretry: 1s\ndata: y\n\n",
		"data: {\"a\":\ndata: 1}", "data: {}\n", "data: {", "data: a\n\r\ndata: b\r\n\n",
	} {
		f.Add(seed, uint64(0))
		f.Add(seed, uint64(18))
	}
	f.Fuzz(func(t *testing.T, stream string, seed uint64) {
		got, err := readEvents(chunks(stream, seed), math.MaxInt)
		if want := slowEvents(stream); !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
			t.Fatalf("%q:\n got %#v, %v\nwant %#v", stream, got, err, want)
		}
	})
}

func TestABrokenStreamGivesNoHalfEvent(t *testing.T) {
	events, err := readEvents(io.MultiReader(strings.NewReader("data: {}\n"), iotest.ErrReader(io.ErrUnexpectedEOF)), 100)
	if len(events) > 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, %v", events, err)
	}
}

func TestSizeLimits(t *testing.T) {
	const limit = 100_000
	for name, read := range map[string]func(text string) (string, error){
		"event": func(text string) (string, error) {
			events, err := readEvents(chunks("data: "+text+"\n\n", 12), limit)
			if len(events) == 0 {
				return "", err
			}
			return events[0].data, nil
		},
		"line": func(text string) (string, error) { return content(NewReader(chunks(text+"\n", 12), limit).Line()) },
		"body": func(text string) (string, error) {
			return content(ReadAll(chunks(text, 12), -1, limit, new(budget.Tab)))
		},
		"announced": func(text string) (string, error) {
			return content(ReadAll(chunks(text, 12), int64(len(text)), limit, new(budget.Tab)))
		},
	} {
		text := strings.Repeat("0123456789", limit/10)
		if got, err := read(text); got != text {
			t.Errorf("%s at the limit: got %d bytes, %v", name, len(got), err)
		}
		if _, err := read(text + "x"); !errors.As(err, new(*TooLargeError)) {
			t.Errorf("%s past the limit: got %v", name, err)
		}
	}
	if _, err := readEvents(strings.NewReader(strings.Repeat("data: x\n", limit)), limit); !errors.As(err, new(*TooLargeError)) {
		t.Errorf("an event of many lines: got %v", err)
	}
}

func content(b *Buffer, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return string(b.B), nil
}

func TestLinesGoOnAfterOneThatIsTooLong(t *testing.T) {
	r := NewReader(chunks("\uFEFFa\rb\n"+strings.Repeat("x", 11)+"\n\nlast", 1), 10)
	for _, want := range []string{"a\rb", (&TooLargeError{10}).Error(), "", "last", "EOF"} {
		got, err := content(r.Line())
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
