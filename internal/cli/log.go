package cli

import (
	"errors"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
)

// logFlags say how a gateway logs.
type logFlags struct {
	format logFormat
	level  slog.Level
}

func (f *logFlags) register(cmd *cobra.Command) {
	cmd.Flags().TextVar(&f.format, "log-format", logFormat("text"), "`format` of the log: text or json")
	cmd.Flags().TextVar(&f.level, "log-level", slog.LevelInfo, "least `level` that is logged: debug, info, warn or error")
}

func (f logFlags) open(cmd *cobra.Command) *slog.Logger {
	options := &slog.HandlerOptions{Level: f.level}
	if f.format == "json" {
		options.ReplaceAttr = withUnits
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
}

// withUnits writes a duration as 20s, and not as its nanoseconds.
func withUnits(_ []string, a slog.Attr) slog.Attr {
	if a.Value.Kind() == slog.KindDuration {
		return slog.String(a.Key, a.Value.String())
	}
	return a
}

// report logs the error that ends a gateway, if a program reads its log.
func (f logFlags) report(cmd *cobra.Command, err error) error {
	if _, misused := errors.AsType[usageError](err); err == nil || misused || f.format != "json" {
		return err
	}
	f.open(cmd).Error("the gateway stopped", "error", err)
	return errReported
}

// newLog returns the log of a command that has no flags for it.
func newLog(cmd *cobra.Command) *slog.Logger { return logFlags{}.open(cmd) }

type logFormat string

func (f logFormat) MarshalText() ([]byte, error) { return []byte(f), nil }

func (f *logFormat) UnmarshalText(text []byte) error {
	*f = logFormat(strings.ToLower(string(text)))
	if *f != "text" && *f != "json" {
		return errors.New("it must be text or json")
	}
	return nil
}
