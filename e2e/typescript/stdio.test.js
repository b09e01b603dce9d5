// Launches `mcp-gateway stdio` twice at once on one new data directory, as a
// client of each era. everything_test.go starts the servers and runs this.
import assert from "node:assert/strict";
import { env } from "node:process";
import { after, afterEach, before, describe, it } from "node:test";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { EXPECTED_STATUS, LEGACY, MODERN, SERVERS, User, text } from "./client.js";

describe("two stdio gateways", () => {
  const users = { ada: new User("ada", LEGACY), grace: new User("grace", MODERN) };
  const both = (run) => Promise.all(Object.entries(users).map(([name, user]) => run(user, name)));
  const launch = { command: env.GATEWAY, args: ["stdio", "--config", env.GATEWAY_CONFIG, "--data", env.GATEWAY_DATA] };

  before(() => both((user) => user.open(new StdioClientTransport(launch))));
  afterEach(() => both((user) => assert.deepEqual(user.errors.splice(0), [])));
  after(() => both((user) => user.close()));

  it("give each server's transport or reason", () =>
    both(async (user) => assert.deepEqual(await user.status(), EXPECTED_STATUS)));

  for (const server of SERVERS) {
    it(`list and call tools over ${server}, with progress`, () =>
      both(async (user, name) => {
        assert.ok((await user.listTools()).tools.some((tool) => tool.name === `ext_${server}_echo`));
        assert.equal(text(await user.call(`ext_${server}_echo`, { message: name })), `Echo: ${name}`);
        await user.expectProgress(`ext_${server}_trigger-long-running-operation`);
      }));

    it(`ask only their own client over ${server}`, () =>
      both(async (user, name) => {
        assert.ok(text(await user.call(`ext_${server}_trigger-elicitation-request`)).includes(`Name: ${name}`));
        assert.ok(text(await user.call(`ext_${server}_get-roots-list`)).includes(`file:///home/${name}`));
      }));
  }

  it("outlive each other", async () => {
    await users.ada.close();
    assert.equal(text(await users.grace.call("ext_stdio_echo", { message: "alone" })), "Echo: alone");
  });
});
