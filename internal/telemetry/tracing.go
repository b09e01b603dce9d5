package telemetry

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpgateway/mcp-gateway/internal/config"
	"github.com/mcpgateway/mcp-gateway/internal/version"
)

// flushTimeout is the longest that a collector can delay a shutdown.
const flushTimeout = 3 * time.Second

// Tracing sends spans to the collector that the OTEL_* variables name. It queues
// them, and drops what the queue cannot take. The zero Tracing is off.
type Tracing struct {
	// Tracer is nil if tracing is off.
	Tracer trace.Tracer

	provider *sdk.TracerProvider
	uploader *uploader
}

// StartTracing reads the environment. A fault there is logged, and leaves tracing
// off: the variables are often inherited, and meant for another program.
func StartTracing(rules config.Egress, log *slog.Logger) Tracing {
	to, err := readDestination()
	if err != nil {
		log.Error("tracing is off", "error", err)
	}
	if to == nil {
		return Tracing{}
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing has a fault", "error", err) }))
	self, err := resource.New(context.Background(),
		resource.WithAttributes(attribute.String("service.name", version.Name), attribute.String("service.version", version.String())),
		resource.WithTelemetrySDK(), resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		otel.Handle(err) // the rest of it holds
	}
	t := Tracing{uploader: newUploader(to, log)}
	t.Configure(rules)
	t.provider = sdk.NewTracerProvider(sdk.WithResource(self), sdk.WithBatcher(otlptrace.NewUnstarted(t.uploader)))
	t.Tracer = t.provider.Tracer(version.Name, trace.WithInstrumentationVersion(version.String()))
	log.Info("tracing is on", "collector", to.origin)
	return t
}

// Configure applies the rules for outbound requests. The collector itself is always admitted.
func (t Tracing) Configure(rules config.Egress) {
	if t.uploader != nil {
		t.uploader.configure(rules)
	}
}

// Close sends the spans that are still queued.
func (t Tracing) Close() {
	if t.provider == nil {
		return
	}
	defer time.AfterFunc(flushTimeout, t.uploader.giveUp).Stop()
	if err := t.provider.Shutdown(context.Background()); err != nil {
		otel.Handle(err)
	}
	t.uploader.giveUp()
}
