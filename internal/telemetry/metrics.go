// Package telemetry tells an operator's tools how the gateway is doing: metrics
// for Prometheus, and spans for an OpenTelemetry collector.
package telemetry

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mcpgateway/mcp-gateway/internal/budget"
	"github.com/mcpgateway/mcp-gateway/internal/fleet"
	"github.com/mcpgateway/mcp-gateway/internal/traffic"
	"github.com/mcpgateway/mcp-gateway/internal/version"
	"github.com/mcpgateway/mcp-gateway/internal/workspace"
)

// maxScrapes run at once. Any more get 503.
const maxScrapes = 4

// Metrics reads the counts that servers and workspaces keep themselves. So a call
// pays for no label, and a series goes with what it is about.
type Metrics struct {
	Registry    *workspace.Registry
	Ready       func(context.Context) error
	ConfigError func() string
	// CertificateExpiry is nil without TLS.
	CertificateExpiry func() time.Time

	// Requests counts the HTTP requests to /mcp that are open.
	Requests atomic.Int64
	// TurnedAway counts, by cause, the requests that reached no workspace.
	TurnedAway traffic.Tally

	once    sync.Once // nothing is set up until the first scrape
	handler http.Handler
}

// ServeHTTP answers a scrape, whoever makes it.
func (m *Metrics) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.once.Do(func() {
		all := prometheus.NewRegistry()
		all.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), newCollector(m))
		m.handler = promhttp.HandlerFor(all, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
	})
	m.handler.ServeHTTP(w, r)
}

type collector struct {
	*Metrics
	all []*prometheus.Desc

	build, ready, configError, auditFailing, expiry, requests *prometheus.Desc
	memoryLimit, memoryHeld, overloads                        *prometheus.Desc
	refusals, lists                                           *prometheus.Desc
	state, processes, inFlight, calls, duration               *prometheus.Desc
}

func newCollector(m *Metrics) *collector {
	c := &collector{Metrics: m}
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		c.all = append(c.all, prometheus.NewDesc("mcp_gateway_"+name, help, labels, nil))
		return c.all[len(c.all)-1]
	}
	c.build = describe("build_info", "Which build this is. Always 1.", "version", "revision", "goversion")
	c.ready = describe("ready", "1 if /readyz succeeds.")
	c.configError = describe("config_error", "1 if the config file's latest edit was not applied.")
	c.auditFailing = describe("audit_failing", "1 if the latest write to the audit log failed. No call runs without one.")
	c.expiry = describe("tls_certificate_expiry_timestamp_seconds", "When the certificate that is served expires.")
	c.requests = describe("http_requests_in_flight", "Open requests to /mcp, streams included.")
	c.memoryLimit = describe("budget_limit_bytes", "A pool's part of limits.memory.", "pool")
	c.memoryHeld = describe("budget_held_bytes", "What workspaces hold of a pool.", "pool")
	c.overloads = describe("budget_refusals_total", "Times that a pool had no room.", "pool")
	c.refusals = describe("refusals_total", "Requests that were not sent to any server.", "workspace", "cause")
	c.lists = describe("lists_total", "Requests for lists, which the gateway answers itself.", "workspace", "method")
	c.state = describe("server_state", "A server's state, and why it fails. Always 1.", "workspace", "server", "state", "reason")
	c.processes = describe("server_processes", "Running copies of a command.", "workspace", "server")
	c.inFlight = describe("calls_in_flight", "Calls that have been sent and not answered.", "workspace", "server")
	c.calls = describe("calls_total", "Calls that have ended, whether they were sent or not.", "workspace", "server", "method", "outcome")
	c.duration = describe("call_duration_seconds", "How long the calls that were sent took.", "workspace", "server", "method")
	return c
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range c.all {
		out <- d
	}
}

func (c *collector) Collect(ch chan<- prometheus.Metric) {
	out, build := scrape(ch), version.Current()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	out.gauge(c.build, 1, build.Version, build.Commit, build.Go)
	out.flag(c.ready, c.Ready(ctx) == nil)
	out.flag(c.configError, c.ConfigError() != "")
	out.flag(c.auditFailing, c.Registry.Audit.Failing())
	out.gauge(c.requests, c.Requests.Load())
	if c.CertificateExpiry != nil {
		out.gauge(c.expiry, c.CertificateExpiry().Unix())
	}
	for use, pool := range c.Registry.Memory.Usage() {
		name := budget.Use(use).String()
		out.gauge(c.memoryLimit, int64(pool.Limit), name)
		out.gauge(c.memoryHeld, int64(pool.Held), name)
		out.counter(c.overloads, uint64(pool.Refusals), name)
	}
	out.tally(c.refusals, &c.TurnedAway, "")
	for _, w := range c.Registry.All() {
		out.tally(c.refusals, &w.Gateway.Refusals, w.Name)
		out.tally(c.lists, &w.Gateway.Lists, w.Name)
		for _, s := range w.Gateway.Fleet.Servers() {
			c.server(out, w.Name, s)
		}
	}
}

func (c *collector) server(out scrape, workspace string, s *fleet.Server) {
	status := s.Status(nil)
	out.gauge(c.state, 1, workspace, s.Name, string(status.State), string(status.Reason))
	out.gauge(c.inFlight, s.Traffic.InFlight.Load(), workspace, s.Name)
	if s.Config().Command != "" {
		out.gauge(c.processes, int64(status.Processes), workspace, s.Name)
	}
	byMethod := map[string][]traffic.Total{}
	for _, t := range s.Traffic.Totals() {
		out.counter(c.calls, t.Calls, workspace, s.Name, t.Method, string(t.Outcome))
		byMethod[t.Method] = append(byMethod[t.Method], t)
	}
	for method, totals := range byMethod {
		out.histogram(c.duration, totals, workspace, s.Name, method)
	}
}

// A scrape takes the samples of one collection.
type scrape chan<- prometheus.Metric

func (out scrape) gauge(d *prometheus.Desc, value int64, labels ...string) {
	out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(value), labels...)
}

func (out scrape) flag(d *prometheus.Desc, set bool) {
	if set {
		out.gauge(d, 1)
	} else {
		out.gauge(d, 0)
	}
}

func (out scrape) counter(d *prometheus.Desc, value uint64, labels ...string) {
	out <- prometheus.MustNewConstMetric(d, prometheus.CounterValue, float64(value), labels...)
}

func (out scrape) tally(d *prometheus.Desc, t *traffic.Tally, workspace string) {
	for label, count := range t.Counts() {
		out.counter(d, count, workspace, label)
	}
}

func (out scrape) histogram(d *prometheus.Desc, totals []traffic.Total, labels ...string) {
	var count uint64
	var took time.Duration
	buckets := make(map[float64]uint64, len(traffic.Bounds))
	for class, bound := range traffic.Bounds {
		for _, t := range totals {
			count += t.Durations[class]
		}
		buckets[bound.Seconds()] = count
	}
	for _, t := range totals {
		count, took = count+t.Durations[len(traffic.Bounds)], took+t.Took
	}
	if count > 0 {
		out <- prometheus.MustNewConstHistogram(d, count, took.Seconds(), buckets, labels...)
	}
}
