// Goes through all that server-everything offers, by way of `mcp-gateway serve`.
// everything_test.go starts the servers and runs this once for each revision.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { env } from "node:process";
import { after, afterEach, before, describe, it } from "node:test";
import { gunzipSync } from "node:zlib";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { EXPECTED_STATUS, MODERN, SERVERS, User, eventually, text } from "./client.js";

const modern = env.REVISION === MODERN;

function connected() {
  const user = new User("ada", env.REVISION);
  const requestInit = { headers: { Authorization: `Bearer ${env.GATEWAY_KEY}` } };
  before(() => user.open(new StreamableHTTPClientTransport(new URL(env.GATEWAY_URL), { requestInit })));
  afterEach(() => assert.deepEqual(user.errors.splice(0), []));
  after(() => user.close());
  return user;
}

function everything(server) {
  const user = connected();
  const named = (name) => `ext_${server}_${name}`;
  const marked = (path) => `ext+${server}+demo://resource/${path}`;
  const read = async (uri) => (await user.readResource({ uri })).contents[0];
  const called = new Set();
  const call = (tool, args) => {
    called.add(named(tool));
    return user.call(named(tool), args);
  };

  // The client checks structured content only against schemas that it has listed.
  before(() => user.listTools());

  it("returns text", async () => {
    assert.equal(text(await call("echo", { message: "héllo\n🌍" })), "Echo: héllo\n🌍");
    assert.match(text(await call("get-sum", { a: 2, b: 40 })), /is 42/);
    assert.ok(JSON.parse(text(await call("get-env"))).PATH);
  });

  it("returns a tool's own error as a result", async () => {
    const result = await user.callTool({ name: named("get-sum"), arguments: { a: "two" } });
    assert.equal(result.isError, true);
    assert.match(text(result), /validation/);
  });

  it("keeps images and annotations", async () => {
    const image = (await call("get-tiny-image")).content.find(({ type }) => type === "image");
    assert.equal(Buffer.from(image.data, "base64").toString("latin1", 1, 4), "PNG");
    const { content } = await call("get-annotated-message", { messageType: "error", includeImage: true });
    assert.deepEqual(content[0].annotations, { priority: 1, audience: ["user", "assistant"] });
  });

  it("keeps structured content", async () => {
    const result = await call("get-structured-content", { location: "New York" });
    assert.deepEqual(result.structuredContent, { temperature: 33, conditions: "Cloudy", humidity: 82 });
  });

  it("reports progress", async () => {
    const name = named("trigger-long-running-operation");
    called.add(name);
    await user.expectProgress(name);
  });

  it("gives links that can be read", async () => {
    const links = (await call("get-resource-links", { count: 2 })).content.filter(({ type }) => type === "resource_link");
    assert.equal(links.length, 2);
    const embedded = (await call("get-resource-reference")).content.find(({ type }) => type === "resource").resource;
    for (const { uri } of [...links, embedded]) assert.equal((await read(uri)).uri, uri);
  });

  it("reads and announces a resource that a call has just made", async () => {
    const subscription = modern && (await user.listen({ resourcesListChanged: true }));
    let announced = false;
    user.setNotificationHandler("notifications/resources/list_changed", () => (announced = true));
    // Without data, this tool would fetch a file from the web.
    const { content } = await call("gzip-file-as-resource", { name: "a.gz", data: "data:text/plain,squeeze" });
    assert.equal(gunzipSync(Buffer.from((await read(content[0].uri)).blob, "base64")).toString(), "squeeze");
    await eventually("it is announced and listed", async () =>
      announced && (await user.listResources()).resources.some(({ uri }) => uri === content[0].uri));
    if (modern) await subscription.close();
  });

  it("carries sampling", async () => {
    assert.match(text(await call("trigger-sampling-request", { prompt: "a haiku" })), /sampled by ada/);
    assert.match(user.questions.at(-1).messages[0].content.text, /a haiku/);
  });

  it("carries a form, and says who asks", async () => {
    assert.match(text(await call("trigger-elicitation-request")), /Name: ada/);
    assert.ok(user.questions.at(-1).message.includes(server));
  });

  it("carries a URL elicitation", async () => {
    const url = "https://example.com/consent"; // shown, never opened
    assert.match(text(await call("trigger-url-elicitation", { url })), /User completed/);
    assert.equal(user.questions.at(-1).url, url);
  });

  it("carries a demand to visit a URL first", async () => {
    const attempt = call("trigger-url-elicitation", { url: "https://example.com/first", errorPath: true });
    if (modern) {
      // This revision has no such error, so the demand is a question.
      assert.match(text(await attempt), /User completed/);
    } else {
      await assert.rejects(attempt, ({ code, data }) => code === -32042 && data.elicitations[0].mode === "url");
    }
  });

  it("carries roots", async () => {
    assert.match(text(await call("get-roots-list")), /file:\/\/\/home\/ada/);
  });

  it("runs a task-only tool as a plain call, with its question", async () => {
    const report = text(await call("simulate-research-query", { topic: "python", ambiguous: true }));
    assert.match(report, /Research Report: python \(programming\)/);
  });

  it("lists and fills in prompts", async () => {
    const listed = (await user.listPrompts()).prompts.map(({ name }) => name).filter((name) => name.startsWith(named("")));
    assert.deepEqual(listed.sort(), ["args-prompt", "completable-prompt", "resource-prompt", "simple-prompt"].map(named));
    const get = async (name, args) => (await user.getPrompt({ name: named(name), arguments: args })).messages.at(-1).content;
    assert.match((await get("simple-prompt")).text, /simple prompt/);
    assert.match((await get("args-prompt", { city: "Lisbon" })).text, /Lisbon/);
    assert.match((await get("completable-prompt", { department: "Sales", name: "Eve" })).text, /Eve/);
    const { resource } = await get("resource-prompt", { resourceType: "Text", resourceId: "3" });
    assert.equal(resource.uri, marked("dynamic/text/3"));
  });

  it("lists resources that can be read", async () => {
    const documents = (await user.listResources()).resources.filter(({ uri }) => uri.startsWith(marked("static/")));
    assert.ok(documents.length > 0);
    for (const { uri } of documents) assert.match((await read(uri)).text, /Everything/i);
  });

  it("lists templates that expand and complete", async () => {
    const uri = marked("dynamic/text/{resourceId}");
    assert.ok((await user.listResourceTemplates()).resourceTemplates.some(({ uriTemplate }) => uriTemplate === uri));
    assert.match((await read(uri.replace("{resourceId}", "7"))).text, /^Resource 7/);
    const { completion } = await user.complete({ ref: { type: "ref/resource", uri }, argument: { name: "resourceId", value: "7" } });
    assert.deepEqual(completion.values, ["7"]);
  });

  it("completes a prompt's argument from its context", async () => {
    const { completion } = await user.complete({
      ref: { type: "ref/prompt", name: named("completable-prompt") },
      argument: { name: "name", value: "E" },
      context: { arguments: { department: "Sales" } },
    });
    assert.deepEqual(completion.values, ["Eve"]);
  });

  it("delivers updates to a subscriber", async () => {
    const uri = marked("dynamic/text/1");
    const subscription = await (modern ? user.listen({ resourceSubscriptions: [uri] }) : user.subscribeResource({ uri }));
    await call("toggle-subscriber-updates");
    await eventually("an update arrives", () => user.updates.includes(uri));
    await call("toggle-subscriber-updates");
    await (modern ? subscription.close() : user.unsubscribeResource({ uri }));
  });

  it("delivers log messages", async () => {
    const name = named("toggle-simulated-logging");
    const logged = () => user.logs.some(({ data }) => /level.message/.test(data));
    called.add(name);
    if (modern) {
      // A modern client gets only what is logged during a request that names a level.
      const _meta = { "io.modelcontextprotocol/logLevel": "debug" };
      await user.callTool({ name, arguments: {}, _meta });
      if (!logged()) await user.callTool({ name: named("trigger-long-running-operation"), arguments: { duration: 6, steps: 1 }, _meta });
    } else {
      await user.setLoggingLevel("debug");
      await user.call(name);
    }
    await eventually("a log message arrives", logged);
    await user.call(name);
  });

  it("lists exactly the tools that were called above", async () => {
    const listed = (await user.listTools()).tools.map(({ name }) => name).filter((name) => name.startsWith(named("")));
    assert.deepEqual(listed.sort(), [...called].sort());
  });
}

describe("the gateway", { concurrency: true }, () => {
  describe("gateway_status", () => {
    const user = connected();
    it("gives each server's transport or reason", async () => {
      assert.deepEqual(await user.status(), EXPECTED_STATUS);
    });
  });
  for (const server of SERVERS) describe(`over ${server}`, { concurrency: false }, () => everything(server));
});
