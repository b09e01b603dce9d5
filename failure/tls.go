package failure

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"reflect"
)

// recognizeTLS is the part of [recognize] that knows TLS and certificates.
//
//nolint:errorlint // The caller unwraps.
func recognizeTLS(err error) (Failure, bool) {
	const notTLS = "Its port does not speak TLS; check the scheme and port in its URL."
	f := Failure{Reason: TLSFailed}
	switch e := err.(type) {
	case x509.UnknownAuthorityError:
		f.Remedy = "If it uses a private certificate authority, add that authority to the trusted ones."
	case x509.HostnameError:
		f.Remedy = "Use a host name that its certificate covers."
	case x509.CertificateInvalidError:
		if e.Reason == x509.Expired {
			f.Remedy = "Renew its certificate, or correct this machine's clock."
		}
	case *tls.CertificateVerificationError, *tls.ECHRejectionError, x509.SystemRootsError,
		x509.InsecureAlgorithmError, x509.ConstraintViolationError, x509.UnhandledCriticalExtension:
	case tls.RecordHeaderError:
		// Conn is set only if the very first record was not TLS.
		f.MayHaveRun = e.Conn == nil
		if !f.MayHaveRun {
			f.Remedy = notTLS
		}
	case tls.AlertError:
		f = alertFailure(uint64(e))
	case *net.OpError:
		// Over TCP, crypto/tls reports an alert as an unexported integer type.
		alert := reflect.ValueOf(e.Err)
		if e.Op != "remote error" && e.Op != "local error" || !alert.CanUint() {
			return Failure{}, false
		}
		f = alertFailure(alert.Uint())
	default:
		switch {
		case err == http.ErrSchemeMismatch:
			f.Remedy = notTLS
		case reflect.TypeOf(err).String() == "http.tlsHandshakeTimeoutError": // unexported too
			f.Reason = Timeout
		default:
			return Failure{}, false
		}
	}
	return f, true
}

// alertFailure judges a TLS alert by its number (RFC 8446, section 6). Some
// alerts belong to the handshake; the rest can also end a connection in use.
func alertFailure(alert uint64) Failure {
	f := Failure{Reason: TLSFailed}
	switch alert {
	case 116: // certificate_required
		f.Remedy = "It asks for a client certificate; supply one that it trusts."
	case 40, 42, 43, 44, 45, 46, 48, 49, 51: // handshake_failure, and refused certificates or signatures
	case 70, 71, 86, 109, 110, 112, 113, 115, 120: // no agreement on version, cipher, extension or name
	default:
		f.MayHaveRun = true
	}
	return f
}
