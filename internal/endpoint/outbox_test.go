package endpoint

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/mcpgateway/mcp-gateway/internal/wire"
)

type sinkFunc func(*wire.Message) bool

func (f sinkFunc) send(m *wire.Message) bool { return f(m) }

func TestWhatABrokenStreamFailsToSendGoesToAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var box outbox
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		fail := make(chan bool)
		go box.drain(ctx, sinkFunc(func(*wire.Message) bool { return <-fail }), nil)
		box.put(&wire.Message{Method: "first"})
		synctest.Wait()

		var got []string
		go box.drain(ctx, sinkFunc(func(m *wire.Message) bool {
			got = append(got, m.Method)
			return true
		}), func() { got = append(got, fmt.Sprint(box.streams(), " streams")) })
		synctest.Wait()
		close(fail)
		synctest.Wait()
		box.put(&wire.Message{Method: "second"})
		synctest.Wait()
		if want := []string{"2 streams", "first", "second"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		cancel()
		synctest.Wait()
		if box.hasReader() || box.bytes+box.sending != 0 {
			t.Errorf("%d readers and %d bytes are left", box.readers, box.bytes+box.sending)
		}
	})
}

func TestAPanicAsideReachesItsRequestWithItsStack(t *testing.T) {
	defer func() {
		if report := fmt.Sprint(recover()); !strings.Contains(report, "the fault") || !strings.Contains(report, "outbox_test.go") {
			t.Errorf("got %s", report)
		}
	}()
	aside(func() { panic("the fault") })
}
