// Checks what the agent loops in test/kits cannot show. No test here makes a request.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Tool } from "@modelcontextprotocol/client";
import { Agent, run, setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { createAgent, FakeToolCallingModel, tool } from "langchain";
import { type Answer, Conversation } from "../src/index.ts";
import { stationMiddleware } from "../src/langchain.ts";
import { withStation } from "../src/openai-agents.ts";

setTracingDisabled(true);
process.env.LANGSMITH_TRACING = "false";

const options = { url: "http://127.0.0.1/mcp", room: "chat" };

class PhotoStation extends Conversation {
  override instructions(): Promise<string> {
    return Promise.resolve("");
  }

  override listTools(): Promise<Tool[]> {
    return Promise.resolve([{ name: "photo", inputSchema: { type: "object" } }]);
  }

  override callTool(): Promise<Answer> {
    return Promise.resolve({ text: "A photo.", images: [{ data: "cGhvdG8h", mimeType: "image/png" }], isError: false });
  }
}

await test("an empty room is rejected", () => {
  assert.throws(() => new Conversation({ ...options, room: "" }), /room is empty/);
});

await test("the OpenAI Agents SDK shows an image to the model", async () => {
  const model = new ScriptedModel([[functionCall("photo", {}, { callId: "call_1" })], [assistantMessage("Done.")]]);
  await run(withStation(new Agent({ name: "clerk", model }), new PhotoStation(options)), "Hello.");
  assert.match(JSON.stringify(model.calls[1]?.request.input), /"input_image","image":"data:image\/png;base64,cGhvdG8h"/);
});

await test("LangChain rejects a tool that would bypass the station", async () => {
  const tools = [tool(() => "", { name: "photo", schema: { type: "object" } })];
  const agent = createAgent({ model: new FakeToolCallingModel(), tools, middleware: [stationMiddleware(new PhotoStation(options))] });
  await assert.rejects(agent.invoke({ messages: [] }), /"photo" would bypass/);
});
