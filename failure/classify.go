package failure

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
)

// Classify says why err happened. An error that it does not know is
// [BadResponse], and may have run.
//
// It returns nil for nil and for [context.Canceled]: a caller that gives up is
// no failure of the server.
//
// A *Failure in err's chain is returned as a copy with its text cleaned. Among
// joined errors the most telling one gives the reason, and the request may have
// run if any of them leaves that open.
//
// A package can have its errors recognized without importing this one, by giving
// them one of two methods:
//
//	BlockedHost() (allowEntry string) // a guard's refusal
//	HTTPStatus() int                  // an HTTP answer, such as a proxy's to CONNECT
func Classify(err error) *Failure { return Secrets(nil).Classify(err) }

// Classify is like the function [Classify], and also masks the secrets.
func (s Secrets) Classify(err error) *Failure {
	if err == nil {
		return nil
	}
	if _, stated := errors.AsType[*Failure](err); !stated && errors.Is(err, context.Canceled) {
		return nil
	}
	f, known := judge(err), s.spellings()
	if !slices.Contains(byWeight, f.Reason) {
		f.Reason = BadResponse
	}
	f.Detail = clean(f.Detail, known)
	f.Remedy = known.mask(oneLine(f.Remedy))
	f.AllowEntry = known.mask(oneLine(f.AllowEntry))
	if f.Reason != TransportUnsupported && f.Reason != BadResponse && f.Reason != Unreachable {
		f.TryOtherTransport = false
	}
	return &f
}

// judge follows err's chain until it meets a verdict or a fork. The detail
// is not yet clean, and the reason is empty if no link was recognized.
func judge(err error) Failure {
	f := Failure{MayHaveRun: true}
	var connecting, viaProxy bool
	for link := err; link != nil; link = errors.Unwrap(link) {
		switch e := link.(type) { //nolint:errorlint // The loop unwraps.
		case *Failure:
			return *e
		case interface{ Unwrap() []error }:
			f = judgeAll(e.Unwrap(), f)
		case *net.OpError:
			viaProxy = viaProxy || e.Op == "proxyconnect"
			connecting = connecting || viaProxy || e.Op == "dial"
		}
		if inner, ok := recognize(link); ok {
			f = refine(f, inner)
		}
	}
	if connecting {
		f.MayHaveRun, f.TryOtherTransport = false, false
	}
	if viaProxy && f.Reason != BlockedHost && f.Status != http.StatusProxyAuthRequired {
		f.Remedy = "Check that the outbound proxy is running and lets this connection through."
	}
	if f.Detail == "" {
		f.Detail = textOf(err)
	}
	f.Err = err
	return f
}

// byWeight orders the reasons from the least telling to the most. A fallback's
// 405 must never hide the 401 that came before it.
var byWeight = []Reason{BadResponse, TransportUnsupported, Unreachable, Timeout, RateLimited, TLSFailed, AuthRequired, BlockedHost}

func outweighs(a, b Reason) bool { return slices.Index(byWeight, a) > slices.Index(byWeight, b) }

// refine combines what a wrapper said with what its cause says. Both describe
// one event, so either can prove that the request did not run.
func refine(outer, inner Failure) Failure {
	f := inner
	if outweighs(outer.Reason, inner.Reason) || outer.Reason == inner.Reason && outer.Remedy != "" {
		f = outer
	}
	f.MayHaveRun = outer.MayHaveRun && inner.MayHaveRun
	return f
}

// judgeAll judges joined errors. They may be separate attempts, so all of them
// must prove that the request did not run.
func judgeAll(errs []error, outer Failure) Failure {
	var best Failure
	var mayHaveRun bool
	for _, err := range errs {
		if err == nil {
			continue
		}
		f := judge(err)
		mayHaveRun = mayHaveRun || f.MayHaveRun
		if outweighs(f.Reason, best.Reason) {
			best = f
		}
	}
	if best.Reason == "" {
		return outer
	}
	best.MayHaveRun = mayHaveRun
	return refine(outer, best)
}
