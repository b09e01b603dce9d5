package app

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// A Certificate is the gateway's own, as its two files now have it.
type Certificate struct {
	certFile, keyFile string
	log               *slog.Logger
	current           atomic.Pointer[tls.Certificate]

	rereading rate.Sometimes
	fault     string // the latest that was logged
}

// LoadCertificate reads a PEM chain and its key, which may be in one file.
func LoadCertificate(certFile, keyFile string, log *slog.Logger) (*Certificate, error) {
	pair, err := readPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	c := &Certificate{certFile: certFile, keyFile: keyFile, log: log, rereading: rate.Sometimes{Interval: time.Second}}
	c.current.Store(&pair)
	return c, nil
}

// readPair is tls.LoadX509KeyPair, for files that may begin with a byte-order mark.
func readPair(certFile, keyFile string) (pair tls.Certificate, err error) {
	var pems [2][]byte
	for i, file := range []string{certFile, keyFile} {
		if pems[i], err = os.ReadFile(file); err != nil {
			return pair, err
		}
		pems[i] = bytes.ReplaceAll(pems[i], []byte("\ufeff"), nil) // two files that were joined can have two
	}
	if pair, err = tls.X509KeyPair(pems[0], pems[1]); err != nil {
		return pair, fmt.Errorf("%w; it needs a certificate and its key, in PEM and with no passphrase", err)
	}
	return pair, nil
}

// Leaf returns the certificate that a client would get now.
func (c *Certificate) Leaf() *x509.Certificate { return c.get().Leaf }

func (c *Certificate) get() *tls.Certificate {
	c.rereading.Do(c.reread)
	return c.current.Load()
}

// reread keeps the running pair while the files are no pair, as halfway through a renewal.
func (c *Certificate) reread() {
	pair, err := readPair(c.certFile, c.keyFile)
	if err != nil {
		if c.fault != err.Error() {
			c.fault = err.Error()
			c.log.Error("the TLS certificate was not reloaded, and the running one stays", "error", err)
		}
		return
	}
	c.fault = ""
	before := c.current.Swap(&pair)
	if !bytes.Equal(before.Leaf.Raw, pair.Leaf.Raw) {
		c.log.Info("TLS certificate reloaded", "expires", pair.Leaf.NotAfter)
	}
}

func (c *Certificate) config() *tls.Config {
	return &tls.Config{
		NextProtos:     []string{"h2", "http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.get(), nil },
	}
}
