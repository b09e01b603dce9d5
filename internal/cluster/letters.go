package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgateway/mcp-gateway/internal/store"
	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// An origin names a relayed request, by who sent it.
type origin struct {
	Replica string `json:"replica"`
	Life    int64  `json:"life"`
	Number  uint64 `json:"number"`
}

type kind string

const (
	// To the replica that serves.
	request kind = "request"
	cancel  kind = "cancel"
	goOn    kind = "go on" // the part that asked has been passed on

	// From it.
	part  kind = "part"
	last  kind = "last"
	moved kind = "moved" // it is not the home, and has done nothing
)

// A letter is one step of a relayed request. It is stored as a line of JSON and
// then the body, sealed, since it has the caller's key and arguments.
type letter struct {
	Kind kind   `json:"kind"`
	Of   origin `json:"of"`

	Method string      `json:"method,omitempty"`
	URL    string      `json:"url,omitempty"`
	Remote string      `json:"remote,omitempty"`
	Header http.Header `json:"header,omitempty"`
	Status int         `json:"status,omitzero"`
	Asks   bool        `json:"asks,omitzero"` // for goOn

	body []byte
}

func binding(recipient string) []byte { return []byte("letter to " + recipient) }

// A post is a letter that waits for the next batch.
type post struct {
	store.Letter
	done chan error
}

// send returns once a letter is posted.
func (l *life) send(to string, m *letter) error {
	head, err := json.Marshal(m, wire.AsSent)
	if err != nil {
		return err
	}
	sealed := l.store.Vault.SealBytes(slices.Concat(head, []byte("\n"), m.body), binding(to))
	p := post{Letter: store.Letter{To: to, Body: sealed}, done: make(chan error, 1)}
	if m.Kind == request {
		p.Label = fmt.Sprint(m.Of)
	}
	select {
	case l.posts <- p:
		return <-p.done
	case <-l.ctx.Done():
		return errNotPosted
	}
}

var errNotPosted = errors.New("the connection to PostgreSQL was lost")

// maxBatch is the size at which no more letters join a batch.
const maxBatch = 4 << 20

// deliver posts all the letters that wait at once.
func (l *life) deliver() error {
	for {
		var batch []post
		select {
		case p := <-l.posts:
			batch = append(batch, p)
		case <-l.ctx.Done():
			return nil
		}
		letters, size := []store.Letter{batch[0].Letter}, len(batch[0].Body)
		for more := true; more && size < maxBatch; {
			select {
			case p := <-l.posts:
				batch, letters = append(batch, p), append(letters, p.Letter)
				size += len(p.Body)
			default:
				more = false
			}
		}
		ctx, cancel := context.WithTimeout(l.ctx, patience+time.Duration(size>>22)*time.Second)
		err := l.presence.Post(ctx, letters)
		cancel()
		for _, p := range batch {
			p.done <- err
		}
		if err != nil {
			return err
		}
	}
}

// read takes a batch of the letters that have come. It waits for none of those whom they concern.
func (l *life) read() (more bool, err error) {
	l.reading.Lock()
	defer l.reading.Unlock()
	if l.closed {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(l.ctx, 2*patience)
	defer cancel()
	all, more, err := l.presence.Take(ctx, maxBatch)
	for _, sealed := range all {
		var m letter
		plain, _ := l.store.Vault.UnsealBytes(sealed, binding(l.Name()))
		head, body, _ := bytes.Cut(plain, []byte("\n"))
		m.body = body
		if json.Unmarshal(head, &m, wire.AsSent) != nil {
			return false, errors.New("a letter from another replica does not open")
		}
		l.dispatch(&m)
	}
	return more, err
}

func (l *life) dispatch(m *letter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch serving, waiting := l.served[m.Of], l.sent[m.Of.Number]; {
	case m.Kind == request:
		l.serve(m)
	case m.Kind == cancel && serving != nil:
		serving.cancel()
	case m.Kind == goOn && serving != nil:
		serving.passedOn <- struct{}{}
	case m.Kind != cancel && m.Kind != goOn && waiting != nil:
		waiting.replies <- m
	}
}
