package telemetry

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
	"github.com/mcpgateway/mcp-gateway/internal/config"
)

// An uploader is the SDK's client for OTLP over HTTP. The SDK's own would link all of gRPC.
type uploader struct {
	*destination
	client     atomic.Pointer[http.Client]
	log        *slog.Logger
	complaints rate.Sometimes

	wanted context.Context // ends when a shutdown has waited long enough
	giveUp context.CancelFunc
}

func newUploader(to *destination, log *slog.Logger) *uploader {
	u := &uploader{destination: to, log: log, complaints: rate.Sometimes{Interval: time.Minute}}
	u.wanted, u.giveUp = context.WithCancel(context.Background())
	if u.hasCredentials {
		u.wanted = egress.Confidential(u.wanted)
	}
	u.header.Set("Content-Type", "application/x-protobuf")
	if u.gzip {
		u.header.Set("Content-Encoding", "gzip")
	}
	return u
}

func (u *uploader) configure(rules config.Egress) {
	guard := rules.Trusting(u.url)
	guard.RootCAs = cmp.Or(u.roots, guard.RootCAs)
	if before := u.client.Swap(guard.Client()); before != nil {
		before.CloseIdleConnections()
	}
}

func (*uploader) Start(context.Context) error { return nil }

func (u *uploader) Stop(context.Context) error {
	u.client.Load().CloseIdleConnections()
	return nil
}

// UploadTraces logs its own faults, and not every one.
func (u *uploader) UploadTraces(_ context.Context, spans []*tracepb.ResourceSpans) error {
	// TracesData has the encoding of an export request, whose own package needs gRPC.
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	if u.gzip {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(body) // to memory
		w.Close()
		body = packed.Bytes()
	}
	if fault := u.deliver(body); fault != "" {
		u.complaints.Do(func() { u.log.Warn("spans are being lost", "collector", u.origin, "error", fault) })
	}
	return nil
}

// deliver tries until the timeout, and returns the last fault or "".
func (u *uploader) deliver(body []byte) string {
	ctx, cancel := context.WithTimeout(u.wanted, u.timeout)
	defer cancel()
	for pause := 500 * time.Millisecond; ; pause *= 2 {
		fault, after, retry := u.post(ctx, body)
		if !retry {
			return fault
		}
		select {
		case <-time.After(max(after, pause/2+rand.N(pause))):
		case <-ctx.Done():
			return fault
		}
	}
}

// passing are the statuses after which OTLP lets a client try again.
var passing = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

func (u *uploader) post(ctx context.Context, body []byte) (fault string, after time.Duration, retry bool) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.url, bytes.NewReader(body))
	if err != nil {
		return "its URL is not valid", 0, false
	}
	req.Header = u.header.Clone()
	resp, err := u.client.Load().Do(req)
	if err != nil {
		f := failure.Classify(err)
		if f == nil || ctx.Err() != nil {
			return "it did not answer in time", 0, false
		}
		return f.Detail, 0, f.Reason == failure.Unreachable
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // so that the connection is used again
	if resp.StatusCode/100 == 2 {
		return "", 0, false
	}
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
	return fmt.Sprintf("it answered HTTP %d", resp.StatusCode), time.Duration(seconds) * time.Second, slices.Contains(passing, resp.StatusCode)
}
