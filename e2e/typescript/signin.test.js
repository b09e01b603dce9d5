// Signs in from the bare /mcp URL, and connects accounts on an upstream.
// signin_test.go starts the servers, plays each person's browser, and runs this
// once for each revision. Each test builds on those before it.
import assert from "node:assert/strict";
import { env } from "node:process";
import { after, describe, it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { MODERN, User, eventually, text } from "./client.js";

/** Has the Go test do something, and returns its answer. */
async function ask(action, query = {}) {
  const url = new URL(action, env.DESK_URL);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  const response = await fetch(url, { method: "POST" });
  const body = await response.text();
  assert.ok(response.ok, body);
  return JSON.parse(body);
}

/** What a client keeps between runs. It starts with nothing. */
class Credentials {
  redirectUrl = env.CALLBACK;
  clientMetadata = { client_name: "e2e", redirect_uris: [env.CALLBACK], token_endpoint_auth_method: "none" };
  /** Where the client has sent its user. */
  visits = [];
  #kept = {};

  clientInformation = () => this.#kept.client;
  saveClientInformation = (client) => void (this.#kept.client = client);
  tokens = () => this.#kept.tokens;
  saveTokens = (tokens) => void (this.#kept.tokens = tokens);
  codeVerifier = () => this.#kept.verifier;
  saveCodeVerifier = (verifier) => void (this.#kept.verifier = verifier);
  discoveryState = () => this.#kept.discovery;
  saveDiscoveryState = (discovery) => void (this.#kept.discovery = discovery);
  redirectToAuthorization = (url) => void this.visits.push(url);
}

class Person {
  credentials = new Credentials();
  links = [];
  toolChanges = 0;

  constructor(name) {
    this.name = name;
  }

  /** Opens a URL, agrees to everything, and returns the last page. */
  browse = (url) => ask("browse", { person: this.name, url });

  #transport = () => new StreamableHTTPClientTransport(new URL(env.GATEWAY_URL), { authProvider: this.credentials });

  /** Returns the page at which the browser ends. */
  async signIn() {
    const transport = this.#transport();
    await assert.rejects(new User(this.name, env.REVISION).connect(transport), UnauthorizedError);
    const page = await this.browse(this.credentials.visits[0]);
    if (page.url.startsWith(env.CALLBACK)) {
      await transport.finishAuth(new URL(page.url).searchParams);
      await this.open();
    }
    return page;
  }

  async open() {
    this.client = new User(this.name, env.REVISION);
    this.client.setNotificationHandler("notifications/tools/list_changed", () => this.toolChanges++);
    this.client.setRequestHandler("elicitation/create", ({ params }) => {
      assert.equal(params.mode, "url");
      this.links.push(params.url);
      return { action: "accept" };
    });
    await this.client.open(this.#transport());
    if (env.REVISION === MODERN) await this.client.listen({ toolsListChanged: true });
  }

  tools = async () => (await this.client.listTools()).tools.map(({ name }) => name).sort();
  whoami = async () => text(await this.client.call("ext_notes_whoami"));

  async connectAccount() {
    assert.deepEqual(await this.client.status(), { notes: "auth_required" });
    assert.deepEqual(await this.tools(), ["gateway_login", "gateway_status"]);
    const changes = this.toolChanges;
    const follow = async () => {
      await eventually("the client is given a link", () => this.links.length > 0);
      assert.match((await this.browse(this.links[0])).text, /Connected/);
    };
    await Promise.all([this.client.call("gateway_login", { server: "notes" }), follow()]);
    await eventually("the client is told of new tools", () => this.toolChanges > changes);
    assert.ok((await this.tools()).includes("ext_notes_whoami"));
  }
}

describe("signing in", () => {
  const [ada, bob, eve] = ["ada", "bob", "eve"].map((name) => new Person(name));
  after(() => Promise.all([ada.client?.close(), bob.client?.close()]));

  it("takes a client from the bare URL, through the provider, to a tool of an upstream", async () => {
    await ada.signIn();
    await ada.connectAccount();
    assert.equal(await ada.whoami(), "ada");
  });

  it("gives a second person neither the first one's account nor the use of that link", async () => {
    await bob.signIn();
    assert.deepEqual(await bob.client.status(), { notes: "auth_required" });
    const page = await bob.browse(ada.links[0]);
    assert.equal(page.status, 403);
    assert.match(page.text, /made for someone else/);
  });

  it("keeps each person to their own account", async () => {
    await bob.connectAccount();
    const callers = Array.from({ length: 20 }, (_, i) => (i % 2 ? ada : bob));
    assert.deepEqual(await Promise.all(callers.map((person) => person.whoami())), callers.map(({ name }) => name));
  });

  it("turns away a person in no mapped group", async () => {
    const page = await eve.signIn();
    assert.equal(page.status, 403);
    assert.match(page.text, /eve@example\.com, but no workspace has you/);
    assert.equal(eve.credentials.tokens(), undefined);
  });

  it("lets a group at the provider decide a rule", async () => {
    const tool = "ext_notes_echo_token";
    assert.ok((await ada.tools()).includes(tool));
    await ada.client.call(tool);
    assert.ok(!(await bob.tools()).includes(tool));
    assert.match(await bob.client.callTool({ name: tool }).then(text, String), /Only ops may/);
  });

  it("leaves the client to refresh an expired token by itself", async () => {
    const old = ada.credentials.tokens();
    await sleep((old.expires_in + 1) * 1000);
    const refused = await fetch(env.GATEWAY_URL, { method: "POST", headers: { Authorization: `Bearer ${old.access_token}` } });
    assert.equal(refused.status, 401);
    assert.equal(await ada.whoami(), "ada");
    assert.notEqual(ada.credentials.tokens().refresh_token, old.refresh_token);
    assert.equal(ada.credentials.visits.length, 1);
  });

  it("loses no login in a restart", async () => {
    await ask("restart");
    for (const person of [ada, bob]) {
      assert.equal(await person.whoami(), person.name);
      await person.client.close();
      await person.open();
      assert.equal(await person.whoami(), person.name);
      assert.deepEqual([person.credentials.visits.length, person.links.length], [1, 1]);
    }
  });
});
