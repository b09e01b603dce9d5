package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

// A replica that serves waits for the relaying one after so many parts or bytes, so
// that a slow client holds up its own stream, and fills no memory.
const windowParts, windowBytes = 32, 128 << 10

// sent is a request that this replica has relayed.
type sent struct {
	replica string
	life    int64
	began   time.Time
	replies chan *letter // closed if that life ends
}

// forward has a replica serve a request, and passes its answer on. It returns
// errElsewhere only if that replica provably has not served it, and never will.
func (l *life) forward(ctx context.Context, to string, w http.ResponseWriter, r *http.Request, body []byte) error {
	life, err := l.lifeOf(ctx, to)
	if err != nil {
		return l.unavailable(ctx, err)
	} else if life == 0 {
		return errElsewhere
	}
	of := origin{Replica: l.Name(), Life: l.presence.Life, Number: l.numbers.Add(1)}
	s := &sent{replica: to, life: life, began: time.Now(), replies: make(chan *letter, windowParts+1)}
	l.mu.Lock()
	l.sent[of.Number] = s
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.sent, of.Number)
	}()

	err = l.send(to, &letter{
		Kind: request, Of: of,
		Method: r.Method, URL: "http://" + r.Host + r.URL.RequestURI(), Remote: r.RemoteAddr, Header: r.Header, body: body,
	})
	if errors.Is(err, errNotPosted) {
		return ErrUnavailable
	} else if err != nil {
		return ErrLost
	}
	return l.awaitReplies(ctx, to, of, s.replies, w)
}

// awaitReplies is the rest of forward, once the request has been posted.
func (l *life) awaitReplies(ctx context.Context, to string, of origin, replies <-chan *letter, w http.ResponseWriter) error {
	unread := time.After(patience)
	for {
		select {
		case m, alive := <-replies:
			unread = nil
			if !alive {
				if recalled, _ := l.recall(to, of); recalled {
					return errElsewhere
				}
				return ErrLost
			}
			if m.Kind == moved {
				return errElsewhere
			}
			err := passOn(w, m)
			switch {
			case m.Kind == last:
				return nil
			case err != nil: // the client has gone
				return l.abandon(to, of, nil)
			case m.Asks:
				_ = l.send(to, &letter{Kind: goOn, Of: of}) // a failure ends this life
			}
		case <-unread:
			recalled, err := l.recall(to, of)
			if err != nil { // the letter may be gone, and then no answer would come
				return l.abandon(to, of, ErrLost)
			}
			if recalled { // the replica is present, but frozen
				return l.unavailable(ctx, fmt.Errorf("replica %s does not read its letters", to))
			}
		case <-ctx.Done():
			return l.abandon(to, of, ctx.Err())
		case <-l.ctx.Done():
			return ErrLost
		}
	}
}

// recall takes a request back, and reports whether that was before it was read.
func (l *life) recall(to string, of origin) (bool, error) {
	ctx, cancel := context.WithTimeout(l.ctx, patience)
	defer cancel()
	return l.store.Recall(ctx, to, fmt.Sprint(of))
}

// abandon cancels a request, as closing its connection would. It returns the cause.
func (l *life) abandon(to string, of origin, cause error) error {
	_ = l.send(to, &letter{Kind: cancel, Of: of}) // a failure ends this life, which says as much
	return cause
}

func passOn(w http.ResponseWriter, m *letter) error {
	if m.Status != 0 {
		maps.Copy(w.Header(), m.Header)
		w.WriteHeader(m.Status)
	}
	out := http.NewResponseController(w)
	_ = out.SetWriteDeadline(wire.WriteDeadline(len(m.body)))
	if _, err := w.Write(m.body); err != nil || m.Kind == last {
		return err
	}
	return out.Flush()
}
