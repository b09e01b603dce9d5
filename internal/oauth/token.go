package oauth

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mcpgateway/mcp-gateway/egress"
	"github.com/mcpgateway/mcp-gateway/failure"
)

const maxToken = 64 << 10

// The causes of a denial that call for more than showing it.
var (
	ErrGrantLost    = errors.New("the grant has expired or was revoked")
	ErrClientDenied = errors.New("the client is unknown, or its credentials are wrong")
	ErrScopeDenied  = errors.New("a scope is unknown")
)

// A Token is what a token endpoint gave.
type Token struct {
	Access  string    `json:"access,omitempty"`
	Refresh string    `json:"refresh,omitempty"`
	Renew   time.Time `json:"renew,omitzero"`   // shortly before Expires
	Expires time.Time `json:"expires,omitzero"` // zero if unknown
}

// Refresh trades a refresh token for the next token.
func (a *Agent) Refresh(ctx context.Context, c Client, refresh string) (Token, error) {
	return a.token(ctx, c, "the refresh token", url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refresh}})
}

// ServiceToken gets a token with what the settings hold.
func (a *Agent) ServiceToken(ctx context.Context, c Client, scopes []string) (Token, error) {
	s := a.Settings
	form := url.Values{"grant_type": {ClientCredentials}}
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	if s.Audience != "" {
		form.Set("audience", s.Audience)
	}
	if s.Grant == TokenExchange {
		subject, err := s.subjectToken()
		if err != nil {
			return Token{}, refusal("Check oauth.subject_token_file.", "the subject token cannot be read: %v", cmp.Or(errors.Unwrap(err), err))
		}
		form.Set("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange")
		form.Set("subject_token", strings.TrimSpace(subject))
		form.Set("subject_token_type", cmp.Or(s.SubjectTokenType, "urn:ietf:params:oauth:token-type:jwt"))
	}
	return a.token(ctx, c, "the "+s.Grant+" grant", form)
}

func (s Settings) subjectToken() (string, error) {
	if s.SubjectTokenFile == "" {
		return s.SubjectToken, nil
	}
	f, err := os.Open(s.SubjectTokenFile)
	if err != nil {
		return "", err
	}
	defer f.Close()
	token, err := io.ReadAll(io.LimitReader(f, maxToken+1))
	if len(token) > maxToken {
		return "", errors.New("it is over 64 KiB")
	}
	return string(token), err
}

// Revoke asks the provider to end a grant (RFC 7009), and ignores the answer.
func (a *Agent) Revoke(ctx context.Context, c Client, t Token) {
	ctx, cancel := context.WithTimeout(egress.Confidential(ctx), Timeout/4) // a person is waiting to log out
	defer cancel()
	form := url.Values{"token": {cmp.Or(t.Refresh, t.Access)}}
	secret, methods, err := a.identify(c, form)
	if err != nil || c.Provider.RevocationURL == "" {
		return
	}
	req := http.Request{Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
	switch methods[0] {
	case basic:
		req.SetBasicAuth(url.QueryEscape(c.ID), url.QueryEscape(secret))
	case inForm:
		form.Set("client_secret", secret)
		fallthrough
	default:
		form.Set("client_id", c.ID)
	}
	if resp, err := a.send(ctx, http.MethodPost, c.Provider.RevocationURL, req.Header, form.Encode()); err == nil {
		resp.Body.Close()
	}
}

// token makes a token request. What names the thing that is presented.
func (a *Agent) token(ctx context.Context, c Client, what string, form url.Values) (Token, error) {
	const doing = "asking its authorization server for a token"
	form.Set("resource", c.Resource)
	given, err := a.post(ctx, c, form)
	secrets := failure.Secrets{c.Secret}
	for _, name := range []string{"code", "code_verifier", "refresh_token", "subject_token", "client_assertion"} {
		secrets = append(secrets, form.Get(name))
	}
	if denied, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if denied.ErrorCode != "" && !passing(denied.Response.StatusCode) { // GitHub denies with 200
			return Token{}, a.denial(c, what, denied.ErrorCode, denied.ErrorDescription, secrets)
		}
		err = &failure.StatusError{Code: denied.Response.StatusCode, Header: denied.Response.Header}
	}
	if err == nil && (len(given.AccessToken)+len(given.RefreshToken) > maxToken || !httpguts.ValidHeaderFieldValue(given.AccessToken)) {
		err = errors.New("the token does not fit in a header")
	}
	if err != nil {
		return Token{}, a.fault(doing, err, secrets...)
	}
	t := Token{Access: given.AccessToken, Refresh: given.RefreshToken, Expires: given.Expiry}
	if !t.Expires.IsZero() {
		t.Renew = t.Expires.Add(-min(time.Until(t.Expires)/4, time.Minute))
	}
	return t, nil
}

// post sends a form as the client. It tries a second way of sending a secret
// only if the first was denied, so it never repeats what may have worked.
func (a *Agent) post(ctx context.Context, c Client, form url.Values) (t *oauth2.Token, err error) {
	ctx, cancel := bound(context.WithValue(ctx, oauth2.HTTPClient, a.HTTP))
	defer cancel()
	secret, methods, err := a.identify(c, form)
	for _, method := range methods {
		// This is the one config of x/oauth2 that takes further parameters for every grant.
		config := clientcredentials.Config{ClientID: c.ID, ClientSecret: secret, TokenURL: c.Provider.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams}
		if method == basic {
			config.AuthStyle = oauth2.AuthStyleInHeader
		}
		t, err = config.Token(ctx)
		if denied, ok := errors.AsType[*oauth2.RetrieveError](err); !ok || !errors.Is(causes[denied.ErrorCode], ErrClientDenied) {
			break
		}
	}
	return t, err
}

// causes has the error codes of RFC 6749, and their like at GitHub and Slack.
var causes = map[string]error{
	"invalid_grant": ErrGrantLost, "bad_refresh_token": ErrGrantLost, "invalid_refresh_token": ErrGrantLost,
	"invalid_client": ErrClientDenied, "incorrect_client_credentials": ErrClientDenied, "bad_client_secret": ErrClientDenied,
	"invalid_scope": ErrScopeDenied,
}

// denial explains an OAuth error answer.
func (a *Agent) denial(c Client, what, code, description string, secrets failure.Secrets) error {
	f := &failure.Failure{Reason: failure.AuthRequired, Remedy: "Log in again.", Err: causes[code]}
	f.Detail = "its authorization server refused " + what + " with " + strings.TrimSuffix(code+": "+description, ": ")
	switch {
	case code == "server_error" || code == "temporarily_unavailable":
		f.Reason, f.Remedy = failure.Unreachable, "Try again later."
	case errors.Is(f.Err, ErrClientDenied) && c.Kind == Configured:
		f.Remedy = "Check oauth.client_id, and that client's secret or key."
	case a.Settings.IsService():
		f.Remedy = "Check its oauth settings."
	}
	return append(secrets, a.Settings.Secrets()...).Classify(f)
}
