package failure

import (
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"syscall"
)

// recognize judges one link of an error chain, without looking at what it wraps.
//
//nolint:errorlint // The caller unwraps.
func recognize(err error) (Failure, bool) {
	if f, ok := recognizeTLS(err); ok {
		return f, true
	}
	const cannotStart = "Check that its command is installed and executable, and that its directory exists."
	timer, ok := err.(interface{ Timeout() bool })
	timedOut := ok && timer.Timeout()

	switch e := err.(type) {
	case interface{ BlockedHost() string }:
		return Failure{Reason: BlockedHost, AllowEntry: e.BlockedHost()}, true
	case *StatusError:
		return e.failure(), true
	case interface{ HTTPStatus() int }:
		return (&StatusError{Code: e.HTTPStatus()}).failure(), true
	case *url.Error:
		if e.Op == "parse" {
			// The parser's own message quotes pieces of the URL, such as a password taken for a port.
			return Failure{Reason: Unreachable, Detail: "the URL is not valid", Remedy: "Correct its URL."}, true
		}
	case *net.DNSError:
		f := Failure{Reason: Unreachable, Remedy: "Check the host name in its URL, and that DNS works."}
		if timedOut {
			f.Reason = Timeout
		}
		return f, true
	case *exec.Error:
		return Failure{Reason: Unreachable, Remedy: cannotStart}, true
	case *fs.PathError:
		if e.Op == "fork/exec" || e.Op == "chdir" {
			return Failure{Reason: Unreachable, Remedy: cannotStart}, true
		}
	case *exec.ExitError:
		return Failure{Reason: Unreachable, MayHaveRun: true, Remedy: "Its command exited; check the command's arguments, environment and error output."}, true
	}

	switch {
	case timedOut:
		return Failure{Reason: Timeout, MayHaveRun: true}, true
	case isDisconnect(err):
		return Failure{Reason: Unreachable, MayHaveRun: err != syscall.ECONNREFUSED}, true
	}
	return Failure{}, false
}

// isDisconnect reports whether err is a connection or pipe that failed or ended.
//
//nolint:errorlint // The caller unwraps.
func isDisconnect(err error) bool {
	switch err.(type) {
	case *net.OpError, syscall.Errno:
		return true
	}
	switch err {
	case io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed, os.ErrClosed:
		return true
	}
	return false
}
