// The official client, set up to answer every question and record what it is sent.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/client";

export const LEGACY = "2025-11-25";
export const MODERN = "2026-07-28";

/** The servers that run server-everything, each named for its transport. */
export const SERVERS = ["stdio", "http", "sse"];

export const text = (result) => result.content.flatMap((block) => block.text ?? []).join("\n");

export async function eventually(what, holds) {
  for (const deadline = Date.now() + 30_000; !(await holds()); await sleep(20)) {
    assert.ok(Date.now() < deadline, `timed out waiting until ${what}`);
  }
}

/** A user's name appears in each of their answers. */
export class User extends Client {
  questions = [];
  logs = [];
  updates = [];
  /** What the client rejected outside any request, such as a malformed notification. */
  errors = [];

  constructor(name, revision) {
    super(
      { name, version: "1.0.0" },
      {
        capabilities: { sampling: {}, elicitation: { form: {}, url: {} }, roots: { listChanged: true } },
        enforceStrictCapabilities: true,
        versionNegotiation: { mode: revision === MODERN ? "auto" : "legacy" },
      },
    );
    this.revision = revision;
    this.onerror = (error) => this.errors.push(error);
    this.setRequestHandler("roots/list", () => ({ roots: [{ uri: `file:///home/${name}`, name }] }));
    this.setRequestHandler("sampling/createMessage", ({ params }) => {
      this.questions.push(params);
      return { role: "assistant", model: "none", content: { type: "text", text: `sampled by ${name}` } };
    });
    this.setRequestHandler("elicitation/create", ({ params }) => {
      this.questions.push(params);
      if (params.mode === "url") return { action: "accept" };
      const { required = [], properties } = params.requestedSchema;
      const answers = required.map((field) => [field, properties[field].oneOf?.[0].const ?? name]);
      return { action: "accept", content: Object.fromEntries(answers) };
    });
    this.setNotificationHandler("notifications/message", ({ params }) => this.logs.push(params));
    this.setNotificationHandler("notifications/resources/updated", ({ params }) => this.updates.push(params.uri));
  }

  async open(transport) {
    await this.connect(transport);
    assert.equal(this.getNegotiatedProtocolVersion(), this.revision);
  }

  /** Calls a tool that must succeed. */
  async call(name, args = {}, options = {}) {
    const result = await this.callTool({ name, arguments: args }, options);
    assert.ok(!result.isError, `${name}: ${text(result)}`);
    return result;
  }

  /** Calls server-everything's slow tool, and checks the progress that it reports. */
  async expectProgress(name) {
    const steps = [];
    // The client adds steps of its own, without a total, when it answers a question.
    const onprogress = ({ progress, total }) => total && steps.push(`${progress}/${total}`);
    await this.call(name, { duration: 1, steps: 4 }, { onprogress });
    // It also drops the steps that it reads together with the result.
    assert.deepEqual(steps, ["1/4", "2/4", "3/4", "4/4"].slice(0, Math.max(1, steps.length)));
  }

  /** Returns each server's transport, or why it fails, once none is starting. */
  async status() {
    let servers;
    await eventually("no server is starting", async () => {
      ({ servers } = (await this.call("gateway_status")).structuredContent);
      return servers.every(({ state }) => state !== "starting");
    });
    return Object.fromEntries(servers.map(({ name, reason, transport }) => [name, reason ?? transport]));
  }
}

export const EXPECTED_STATUS = { stdio: "stdio", http: "http", sse: "sse", dead: "unreachable", locked: "auth_required" };
