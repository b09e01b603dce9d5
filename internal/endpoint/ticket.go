package endpoint

import (
	"net/http"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
)

const (
	// requestCost is about what an open stream takes, with its connection.
	requestCost = 40 << 10
	// fieldCost is for a header's value or an object's member, which takes more
	// parsed than sent. The first freeFields are part of requestCost.
	fieldCost  = 160
	freeFields = 64
)

// A Ticket pays for one HTTP request while it is served. It must be closed.
type Ticket struct {
	tab  budget.Tab
	idle *budget.Account
	conn *conn
}

// Admit charges a request, and extra bytes, to a workspace. If there is no room,
// the error is a budget.ErrFull.
func (t *Ticket) Admit(r *http.Request, share *budget.Share, use budget.Use, extra int) error {
	c, price := connOf(r), requestCost+extra
	if !c.isLight() {
		for name, values := range r.Header {
			for _, value := range values {
				price += fieldCost + len(name) + len(value)
			}
		}
		price += 2 * len(r.RequestURI)
	}
	t.tab, t.idle = share[use].Open(), share[budget.Idle]
	err := t.tab.Set(price)
	if err == nil {
		t.occupy(c)
	}
	return err
}

func (t *Ticket) occupy(c *conn) {
	t.conn = c
	if c != nil {
		c.begin()
	}
}

// Close ends the request.
func (t *Ticket) Close() {
	t.tab.Close()
	if t.conn != nil {
		t.conn.end(t.idle)
	}
}
