package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpgateway/mcp-gateway/internal/app"
)

const (
	metricsTokenVariable = "MCP_GATEWAY_METRICS_TOKEN"
	minMetricsToken      = 16
)

// edgeFlags say how the gateway meets the network, beside its address.
type edgeFlags struct{ cert, key, proxies, metrics string }

func (f *edgeFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.cert, "tls-cert", "", "serve HTTPS with the PEM certificate chain in this `file`, which may be renewed in place")
	cmd.Flags().StringVar(&f.key, "tls-key", "", "`file` of its private key, if that is not in --tls-cert")
	cmd.Flags().StringVar(&f.proxies, "trusted-proxies", "", "`addresses` and networks, with commas, whose X-Forwarded-For is believed")
	cmd.Flags().StringVar(&f.metrics, "metrics-listen", "", "another `address` for /metrics, where private networks need no key unless "+metricsTokenVariable+" is set")
}

func (f edgeFlags) read(log *slog.Logger) (edge app.Edge, err error) {
	if edge.Proxies, err = app.ParseProxies(f.proxies); err != nil {
		return edge, usagef("--trusted-proxies: %w", err)
	}
	edge.MetricsToken = strings.TrimSpace(os.Getenv(metricsTokenVariable))
	if edge.MetricsToken != "" && len(edge.MetricsToken) < minMetricsToken {
		return edge, fmt.Errorf("%s must have at least %d characters", metricsTokenVariable, minMetricsToken)
	}
	if f.cert == "" && f.key != "" {
		return edge, usagef("--tls-key needs --tls-cert")
	} else if f.cert != "" {
		if edge.Certificate, err = app.LoadCertificate(f.cert, cmp.Or(f.key, f.cert), log); err != nil {
			return edge, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	return edge, nil
}

// secured returns the base URLs of a gateway that serves TLS. With no public one,
// it goes by its certificate's name, since clients would accept no other.
func secured(urls []string, c *app.Certificate) []string {
	address := strings.TrimPrefix(urls[0], "http://")
	urls = append([]string{"https://" + address}, urls[1:]...)
	host, port, _ := net.SplitHostPort(address)
	leaf := c.Leaf()
	exact := slices.IndexFunc(leaf.DNSNames, func(name string) bool { return !strings.HasPrefix(name, "*") })
	if len(urls) > 1 || exact < 0 || leaf.VerifyHostname(host) == nil {
		return urls
	}
	return append(urls, "https://"+strings.TrimSuffix(strings.ToLower(leaf.DNSNames[exact])+":"+port, ":443"))
}
