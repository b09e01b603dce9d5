package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcpgateway/mcp-gateway/internal/oauth"
)

func oauthFlags(cmd *cobra.Command, s *oauth.Settings) {
	f := cmd.Flags()
	f.StringVar(&s.Grant, "oauth-grant", "", "`grant`: authorization_code (a person logs in; the default), client_credentials or token_exchange")
	f.BoolVar(&s.Shared, "oauth-shared", false, "one login serves the whole workspace")
	f.StringVar(&s.ClientID, "oauth-client-id", "", "`ID` of a client that you registered with its authorization server")
	f.StringVar(&s.ClientSecret, "oauth-client-secret", "", "that client's secret, best given as `@FILE`")
	f.StringVar(&s.PrivateKey, "oauth-private-key", "", "that client's key in PEM, as `@FILE`")
	f.StringSliceVar(&s.Scopes, "oauth-scope", nil, "`scopes` to ask for, in place of those that it names")
	f.StringVar(&s.Issuer, "oauth-issuer", "", "`URL` of the authorization server to use, whichever it names")
	f.StringVar(&s.Resource, "oauth-resource", "", "`URI` to ask tokens for, in place of the one that it names")
	f.StringVar(&s.Audience, "oauth-audience", "", "`audience`, for authorization servers that want one")
	f.StringVar(&s.SubjectToken, "oauth-subject-token", "", "the token that token_exchange trades in, best given as `@FILE`")
	f.StringVar(&s.SubjectTokenType, "oauth-subject-token-type", "", "that token's `type`, if it is no JWT")
	completeFlag(cmd, "oauth-grant", oneOf(oauth.AuthorizationCode, oauth.ClientCredentials, oauth.TokenExchange))
}

func hasOAuthFlags(cmd *cobra.Command) (given bool) {
	cmd.Flags().Visit(func(f *pflag.Flag) { given = given || strings.HasPrefix(f.Name, "oauth-") })
	return given
}

func readOAuthSecrets(cmd *cobra.Command, s *oauth.Settings) (err error) {
	for _, secret := range []*string{&s.ClientSecret, &s.PrivateKey, &s.SubjectToken} {
		if *secret, err = orFromFile(cmd, *secret); err != nil {
			return err
		}
	}
	return nil
}

// nextLogin says how a server that was just added gets its accounts.
func (r *remote) nextLogin(server string, shared bool) string {
	if shared {
		return "Connect the workspace's account, as an administrator, at " + r.accountPage(server)
	}
	return "Each person connects their account when their client asks, or at " + r.accountPage(server)
}
