package cli

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/egress"
)

const defaultListen = "127.0.0.1:8080"

func addressFlags(cmd *cobra.Command, listen, publicURL *string) {
	cmd.Flags().StringVar(listen, "listen", defaultListen, "`address` that the gateway listens on")
	cmd.Flags().StringVar(publicURL, "public-url", "", "`URL` by which clients reach the gateway, if not that address")
}

// splitListen reads the address in a flag. A port alone is on loopback.
func splitListen(flag, address string) (host, port string, err error) {
	if _, err := strconv.Atoi(address); err == nil {
		return "127.0.0.1", address, nil
	}
	if host, port, err = net.SplitHostPort(address); err != nil {
		return "", "", usagef("%s must be like %s: %w", flag, defaultListen, err)
	}
	return host, port, nil
}

// listen opens the address in a flag. If keyless names what asks for no key there,
// it must be on loopback.
func listen(flag, address, keyless string) (net.Listener, error) {
	host, port, err := splitListen(flag, address)
	if err != nil {
		return nil, err
	}
	resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, usagef("%s: %w", flag, err)
	}
	if keyless != "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s needs a loopback address, and %s is open to the network", keyless, address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return listener, nil
}

// ownURLs returns the gateway's base URLs: the local one, then any public one.
func ownURLs(address, publicURL string) ([]string, error) {
	host, port, err := splitListen("--listen", address)
	if err != nil {
		return nil, err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	urls := []string{"http://" + net.JoinHostPort(host, port)}
	if publicURL == "" {
		return urls, nil
	}
	u, err := egress.ParseURL(publicURL)
	if err != nil || u.User != nil || u.RawQuery != "" {
		return nil, usagef("--public-url must be like https://mcp.example.com")
	}
	return append(urls, u.Scheme+"://"+u.Host+strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/mcp")), nil
}
