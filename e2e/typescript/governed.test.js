// Goes through a rule that confirms and one that approves.
// everything_test.go starts the gateway and runs this once for each revision.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { env } from "node:process";
import { after, before, describe, it } from "node:test";
import { promisify } from "node:util";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { User, eventually, text } from "./client.js";

async function manage(...args) {
  const { stdout } = await promisify(execFile)(env.GATEWAY, [...args, "--json", "--data", env.GATEWAY_DATA]);
  return JSON.parse(stdout);
}

async function decide(...verdict) {
  let held;
  await eventually("the call is held", async () => (held = (await manage("approvals", "list")).approvals.find(({ state }) => state === "pending")));
  await manage("approvals", ...verdict, held.id);
  return held;
}

const latest = async (tool) => (await manage("audit", "search", "--tool", tool)).records[0];

describe("rules", () => {
  const user = new User("ada", env.REVISION);
  const requestInit = { headers: { Authorization: `Bearer ${env.GATEWAY_KEY}` } };
  before(() => user.open(new StreamableHTTPClientTransport(new URL(env.GATEWAY_URL), { requestInit })));
  after(() => user.close());

  it("run a call once the user has confirmed its arguments", async () => {
    assert.equal(text(await user.call("ext_s_echo", { message: "surely" })), "Echo: surely");
    assert.equal(user.questions.length, 1);
    assert.match(user.questions[0].message, /"message": "surely"/);
    const { decision, outcome } = await latest("echo");
    assert.deepEqual([decision, outcome], ["confirm", "ok"]);
  });

  it("hold a large sum until another person approves it, and only once", async () => {
    assert.match(text(await user.call("ext_s_get-sum", { a: 2, b: 40 })), /is 42/);
    const large = { name: "ext_s_get-sum", arguments: { a: 600, b: 1 } };
    const [approved, held] = await Promise.all([user.callTool(large), decide("approve")]);
    assert.deepEqual(held.arguments, large.arguments);
    assert.match(text(approved), /is 601/);
    const { decision, outcome, approver, caller } = await latest("get-sum");
    assert.deepEqual([decision, outcome], ["approve", "ok"]);
    assert.ok(approver && approver !== caller);

    const [denied] = await Promise.all([user.callTool(large), decide("deny", "--reason", "once is enough")]);
    assert.equal(denied.isError, true);
    assert.match(text(denied), /once is enough/);
    assert.deepEqual(user.errors, []);
  });
});
