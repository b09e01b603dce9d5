package telemetry

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/mcpgateway/mcp-gateway/egress"
)

const otlp = "OTEL_EXPORTER_OTLP_"

// A destination is a collector, as OpenTelemetry's standard variables describe it.
type destination struct {
	url, origin string
	header      http.Header
	gzip        bool
	timeout     time.Duration
	roots       *x509.CertPool // nil for those of all outbound requests

	// hasCredentials is set by any header or query, since each vendor has its own name for a key.
	hasCredentials bool
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// setting returns an exporter's variable: the one for traces, or else the general one.
func setting(name string) string { return cmp.Or(variable(otlp+"TRACES_"+name), variable(otlp+name)) }

// readDestination returns nil if tracing is off. Its errors quote no value that may be secret.
func readDestination() (*destination, error) {
	if setting("ENDPOINT") == "" || strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") ||
		!strings.Contains(strings.ToLower(cmp.Or(variable("OTEL_TRACES_EXPORTER"), "otlp")), "otlp") {
		return nil, nil
	}
	if protocol := setting("PROTOCOL"); protocol != "" && !strings.EqualFold(protocol, "http/protobuf") {
		return nil, fmt.Errorf("%sPROTOCOL is %q, and the gateway speaks only http/protobuf, for which collectors have port 4318", otlp, protocol)
	}
	if setting("CLIENT_CERTIFICATE") != "" {
		return nil, errors.New(otlp + "CLIENT_CERTIFICATE is not supported; use " + otlp + "HEADERS, or a collector nearby")
	}
	u, err := egress.ParseURL(setting("ENDPOINT"))
	if err != nil || !strings.Contains(setting("ENDPOINT"), "://") {
		return nil, errors.New(otlp + "ENDPOINT must be like http://collector:4318")
	}
	if variable(otlp+"TRACES_ENDPOINT") == "" {
		u = u.JoinPath("v1/traces")
	}
	d := &destination{url: u.String(), origin: u.Scheme + "://" + u.Host, gzip: strings.EqualFold(setting("COMPRESSION"), "gzip")}
	if d.header, err = readHeaders(setting("HEADERS")); err != nil {
		return nil, err
	}
	d.hasCredentials = len(d.header) > 0 || u.RawQuery != ""
	ms, err := strconv.ParseUint(cmp.Or(setting("TIMEOUT"), "10000"), 10, 31)
	if err != nil {
		return nil, errors.New(otlp + "TIMEOUT must be a number of milliseconds")
	}
	d.timeout = cmp.Or(time.Duration(ms)*time.Millisecond, time.Hour) // 0 means no limit
	if file := setting("CERTIFICATE"); file != "" {
		pem, err := os.ReadFile(file)
		d.roots = x509.NewCertPool()
		if !d.roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%sCERTIFICATE: %w", otlp, cmp.Or(err, errors.New("the file holds no PEM certificate")))
		}
	}
	return d, nil
}

func readHeaders(list string) (http.Header, error) {
	header := http.Header{}
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		name, escaped, found := strings.Cut(entry, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		name = strings.TrimSpace(name)
		if !found || err != nil || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New(otlp + "HEADERS must be like name=value,name=value, with the values percent-encoded")
		}
		header.Add(name, value)
	}
	return header, nil
}
