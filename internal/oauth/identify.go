package oauth

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// identify returns the client's secret and the ways to send it. For a client
// with a key it adds an assertion to the form (RFC 7523).
func (a *Agent) identify(c Client, form url.Values) (secret string, methods []string, err error) {
	if c.Kind == Configured {
		c.Secret = a.Settings.ClientSecret
	}
	switch {
	case c.Kind == Configured && a.Settings.PrivateKey != "":
		assertion, err := sign(a.Settings.PrivateKey, c)
		if err != nil {
			return "", nil, err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
		fallthrough
	case c.Secret == "" || c.Method == public:
		return "", []string{public}, nil
	case c.Method != "":
		return c.Secret, []string{c.Method}, nil
	}
	return c.Secret, c.Provider.secretMethods(), nil
}

// sign makes an assertion for the issuer. One for the token endpoint could be
// had by any provider that names another's endpoint as its own.
func sign(privateKey string, c Client) (string, error) {
	key, err := signingKey(privateKey)
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(key, (&jose.SignerOptions{}).WithType("JWT"))
	if err != nil {
		return "", err
	}
	now := time.Now()
	return jwt.Signed(signer).Claims(jwt.Claims{
		Issuer: c.ID, Subject: c.ID, Audience: jwt.Audience{c.Provider.Issuer}, ID: rand.Text(),
		IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(5 * time.Minute)),
	}).Serialize()
}

var curves = map[string]jose.SignatureAlgorithm{"P-256": jose.ES256, "P-384": jose.ES384, "P-521": jose.ES512}

// signingKey finds the key in PEM text, which may also hold certificates and parameters.
func signingKey(text string) (jose.SigningKey, error) {
	for block, rest := pem.Decode([]byte(strings.TrimSpace(text))); block != nil; block, rest = pem.Decode(rest) {
		key, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if k, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
			key = k
		} else if k, err := x509.ParseECPrivateKey(block.Bytes); err == nil {
			key = k
		}
		switch k := key.(type) {
		case *rsa.PrivateKey:
			return jose.SigningKey{Algorithm: jose.RS256, Key: k}, nil
		case ed25519.PrivateKey:
			return jose.SigningKey{Algorithm: jose.EdDSA, Key: k}, nil
		case *ecdsa.PrivateKey:
			if algorithm, ok := curves[k.Params().Name]; ok {
				return jose.SigningKey{Algorithm: algorithm, Key: k}, nil
			}
		}
	}
	return jose.SigningKey{}, errors.New("must be an unencrypted RSA, ECDSA or Ed25519 private key in PEM")
}
