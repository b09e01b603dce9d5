//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"regexp"

	"github.com/mcpgateway/mcp-gateway/bench/internal/process"
	"github.com/mcpgateway/mcp-gateway/internal/browsertest"
)

// A door is where a forwarder listens, and the key for it.
type door struct{ address, key string }

var keyLine = regexp.MustCompile(`Bearer (\w+)`)

// anyKey makes a proxy's requests as long as the gateway's.
const anyKey = "mcpg_abcdefghijklmnopqrstuvwxyz"

func readBanner(stdout io.Reader, hasKey bool) (door, error) {
	d := door{key: anyKey}
	for lines := bufio.NewScanner(stdout); (d.address == "" || hasKey) && lines.Scan(); {
		if m := process.ServesAt.FindStringSubmatch(lines.Text()); m != nil {
			d.address = m[1]
		} else if m := keyLine.FindStringSubmatch(lines.Text()); m != nil {
			d.key, hasKey = m[1], false
		}
	}
	if d.address == "" {
		return d, errors.New("it did not start")
	}
	return d, nil
}

const oauthClient = "sign_in: {clients: {bench: {redirect_uris: ['" + browsertest.Callback + "']}}}\n"

// signIn trades the door's key for an access token.
func (d *door) signIn() error {
	token, err := browsertest.New().SignIn(context.Background(), "http://"+d.address, "bench", d.key)
	if err == nil {
		d.key = token.AccessToken
	}
	return err
}
