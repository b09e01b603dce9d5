// An OpenID provider at ISSUER, with the gateway as its one client. It takes any
// password, and gives e-mail addresses and groups only at its user info endpoint.
import { env } from "node:process";
import Provider from "oidc-provider";

const GROUPS = { ada: ["staff", "ops"], bob: ["staff"], eve: ["guests"] };

new Provider(env.ISSUER, {
  clients: [{ client_id: "gateway", client_secret: "gateway-secret", redirect_uris: [env.REDIRECT_URI] }],
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  pkce: { required: () => true },
  findAccount: (_, name) => ({
    accountId: name,
    claims: () => ({ sub: name, name, email: `${name}@example.com`, email_verified: true, groups: GROUPS[name] }),
  }),
}).listen(new URL(env.ISSUER).port, "127.0.0.1");
