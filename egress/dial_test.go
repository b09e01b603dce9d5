package egress_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's fake clock, over pipes.

func TestDeadAddressesCostLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNet(t)
		n.setRecords("example.com", "2606:4700::1", "2606:4700::2", "2606:4700::3", "8.8.8.8")
		late, lateServer := net.Pipe()
		live, _ := net.Pipe()
		g := n.guard()
		g.Dial = func(ctx context.Context, _, address string) (net.Conn, error) {
			if address == "8.8.8.8:443" {
				return live, nil
			}
			<-ctx.Done()
			return late, nil
		}
		start := time.Now()
		conn, err := g.DialContext(t.Context(), "tcp", "example.com:443")
		if took := time.Since(start); conn != live || took != 250*time.Millisecond {
			t.Errorf("got %v, %v after %v; want the IPv4 connection after 250ms", conn, err, took)
		}
		if _, err := lateServer.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("the connection that lost the race: %v, want it closed", err)
		}
	})
}

func TestAttemptsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNet(t)
		var records, want []string
		for i := range 100 {
			records, want = append(records, fmt.Sprint("8.8.8.", i)), append(want, fmt.Sprint("8.8.8.", i, ":443"))
		}
		n.setRecords("example.com", records...)
		_, err := n.guard().DialContext(t.Context(), "tcp", "example.com:443")
		wantOp(t, err, "dial", errNoRoute.Error())
		n.wantDialed(want[:8]...)
	})
}

func TestSilentPeersTimeOut(t *testing.T) {
	for op, proxy := range map[string]*url.URL{"dial": nil, "proxyconnect": {Scheme: "http", Host: "10.0.0.1:3128"}} {
		synctest.Test(t, func(t *testing.T) {
			g := newNet(t).guard()
			g.Proxy = http.ProxyURL(proxy)
			g.Dial = func(context.Context, string, string) (net.Conn, error) {
				conn, _ := net.Pipe()
				return conn, nil
			}
			start := time.Now()
			_, err := get(t.Context(), g.Client(), "https://8.8.8.8")
			wantOp(t, err, op, "")
			if took := time.Since(start); !errors.Is(err, context.DeadlineExceeded) || took != 10*time.Second {
				t.Errorf("got %v after %v, want a timeout after 10s", err, took)
			}
		})
	}
}
