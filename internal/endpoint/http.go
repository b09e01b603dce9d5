package endpoint

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/gateway"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An Authenticator returns who makes a request, or says why that is unknown.
type Authenticator func(*http.Request) (gateway.Guest, error)

const (
	// uploadTimeout is how long a caller may take to send a large message.
	uploadTimeout = 5 * time.Minute
	// discardTimeout is the same, for one that has been refused.
	discardTimeout = 5 * time.Second
)

// A visit is one HTTP request by a known caller.
type visit struct {
	*Endpoint
	w      http.ResponseWriter
	r      *http.Request
	guest  gateway.Guest
	server string

	ticket    Ticket
	overload  error  // why it has none, though it is being read
	body      []byte // once it has been read
	addressed bool   // to this replica, whichever is its home
}

// Handler serves Streamable HTTP: all servers, or the one in the path value "server".
func (e *Endpoint) Handler(authenticate Authenticator, challenge func(*http.Request) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := visit{Endpoint: e, w: w, r: r, server: r.PathValue("server")}
		var err error
		if v.guest, err = authenticate(r); err != nil {
			w.Header().Set("WWW-Authenticate", challenge(r))
			v.answer(http.StatusUnauthorized, "%v", err)
			return
		}
		v.overload = v.ticket.Admit(r, &v.guest.Gateway.Fleet.Memory, budget.Traffic, 0)
		defer v.ticket.Close()
		switch {
		case v.overload != nil && !mayConclude(r):
			v.unread(func() { v.shed(nil, v.overload) })
		case v.server != "" && !v.guest.Reaches(v.server):
			v.answer(http.StatusNotFound, "there is no server named %.64q", v.server)
		case r.Method == http.MethodPost:
			v.post()
		case r.Method == http.MethodGet && v.header(wire.HeaderSession) != "":
			v.withSession(new(wire.Message), v.stream)
		case r.Method == http.MethodDelete && v.header(wire.HeaderSession) != "":
			v.withSession(new(wire.Message), v.endSession)
		default:
			w.Header().Set("Allow", "POST")
			v.answer(http.StatusMethodNotAllowed, "this is an MCP endpoint for Streamable HTTP; without a session it takes only POST")
		}
	})
}

func (v *visit) header(name string) string {
	if values := v.r.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// answer sends an error that needs no record: it has one, or only tells a client how to connect.
func (v *visit) answer(status int, format string, args ...any) {
	refuse(v.w, status, nil, wire.Errorf(wire.CodeInvalidRequest, format, args...))
}

// refuse turns away a message, which is empty if it has not been read.
func (v *visit) refuse(status int, m *wire.Message, err *wire.Error) {
	if v.overload != nil {
		v.shed(m.ID, v.overload)
		return
	}
	v.guest.RecordInvalid(m.Method, err)
	refuse(v.w, status, m.ID, err)
}

func (v *visit) refuseBody(status int, format string, args ...any) {
	v.refuse(status, new(wire.Message), wire.Errorf(wire.CodeInvalidRequest, format, args...))
}

// unreadable refuses a request for the error in reading its body.
func (v *visit) unreadable(err error) {
	switch _, tooLarge := errors.AsType[*wire.TooLargeError](err); {
	case tooLarge:
		v.unread(func() { v.refuseBody(http.StatusRequestEntityTooLarge, "%v", err) })
	case errors.Is(err, budget.ErrFull):
		v.unread(func() { v.shed(nil, err) })
	case errors.Is(err, os.ErrDeadlineExceeded):
		v.refuseBody(http.StatusRequestTimeout, "the body did not arrive in time, so the request did not run")
	default:
		v.refuseBody(http.StatusBadRequest, "the body could not be read: %v", err)
	}
}

// unread refuses a request at once, and then discards for a while what is left of
// its body. Many clients read nothing until they have sent it all, and would see
// only a broken connection.
func (v *visit) unread(refuse func()) {
	v.w.Header().Set("Connection", "close")
	refuse()
	control := http.NewResponseController(v.w)
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(discardTimeout)) == nil {
		_, _ = io.Copy(io.Discard, v.r.Body)
	}
}

// holdsKey reports whether a message repeats the key that it was sent with.
func (v *visit) holdsKey(message []byte) bool {
	// What follows a key's "mcpg" begins with a rare byte, which makes the search fast.
	_, secret, _ := strings.Cut(v.header("Authorization"), " ")
	secret = strings.TrimLeft(secret, " mcpga")
	return len(secret) > 20 && bytes.Contains(message, []byte(secret))
}

func (v *visit) post() {
	// A web page can POST other types without the browser's asking first.
	if contentType := v.header("Content-Type"); contentType != jsonType[0] {
		if media, _, _ := mime.ParseMediaType(contentType); media != jsonType[0] {
			v.refuseBody(http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
			return
		}
	}
	if v.r.ContentLength < 0 || v.r.ContentLength > 64<<10 {
		_ = http.NewResponseController(v.w).SetReadDeadline(time.Now().Add(uploadTimeout))
	}
	tab := v.guest.Gateway.Fleet.Memory[budget.Traffic].Open()
	defer tab.Close()
	buf, err := wire.ReadAll(v.r.Body, v.r.ContentLength, int(v.maxSize.Load()), &tab)
	if err != nil {
		v.unreadable(err)
		return
	}
	if v.holdsKey(buf.B) {
		m, _ := wire.ParseStrict(buf.B)
		v.refuse(http.StatusBadRequest, &wire.Message{ID: m.ID}, wire.Errorf(wire.CodeInvalidRequest,
			"the message holds your key for this gateway, which no server may see, so it was not sent"))
		return
	}
	v.body = buf.B
	if batch := wire.Batch(buf.B); batch != nil {
		if err := cmp.Or(v.overload, tab.Add(len(batch)*requestCost)); err != nil {
			v.shed(nil, err)
		} else {
			v.batch(batch)
		}
		return
	}
	m, invalid := wire.ParseStrict(buf.B)
	if invalid != nil {
		v.refuse(http.StatusBadRequest, &m, invalid)
		return
	}
	version := v.header(wire.HeaderVersion)
	if !m.IsRequest() {
		if version == wire.Modern {
			v.w.WriteHeader(http.StatusAccepted) // that revision defines no notification over HTTP
			return
		}
		if m.IsResponse() && !v.atOwner(new(wire.Message), wire.Text(m.ID)) {
			return
		}
		v.withSession(&wire.Message{Method: m.Method}, func(s *session) {
			s.receive(&m)
			v.w.WriteHeader(http.StatusAccepted)
		})
		return
	}
	x, invalid := newExchange(&m, buf)
	x.HTTP = v.r
	x.tab = tab.Move()
	defer func() {
		x.buf.Release()
		x.tab.Close()
	}()
	switch err := x.payForFields(); {
	case err != nil:
		v.shed(m.ID, err)
	case v.overload != nil && !v.admitLate(x):
		v.shed(m.ID, v.overload)
	case invalid != nil:
		v.refuse(http.StatusBadRequest, &m, invalid)
	case x.isModern() || version == wire.Modern && x.Method != "initialize":
		v.modern(x)
	case x.Method == "initialize":
		v.initializeAside(x)
	default:
		v.withSession(&m, func(s *session) { v.legacy(s, x) })
	}
}

// initializeAside spares the connection, which often goes on to carry the session's stream.
func (v *visit) initializeAside(x *exchange) {
	copied := *v // so that other visits need not be on the heap
	aside(func() { copied.initialize(&wire.Message{ID: x.id, Method: x.Method}, x) })
}
