// Orders a meal from the canteen sample through one host, reading only the text that a model would.
// Usage: node agent.ts HOST URL. CONVOY_TOKEN is the token, and CONVOY the binary.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";

interface Host {
  call(tool: string, args: Record<string, unknown>): Promise<string>;
  close(): Promise<void>;
}

const [name = "", url = ""] = process.argv.slice(2);
const { CONVOY_TOKEN: token = "", CONVOY: convoy = "" } = process.env;
const headers = { Authorization: `Bearer ${token}`, "Convoy-Room": randomUUID() };
const self = { name: "interop", version: "1" };

function textOf(content: unknown): string {
  return (content as { text: string }[]).map((part) => part.text).join("\n");
}

function agree(question: string): { action: "accept"; content: Record<string, never> } {
  console.log(`The person is asked: ${question}`);
  return { action: "accept", content: {} };
}

const hosts: Record<string, () => Promise<Host>> = {
  // Version 1 of the SDK speaks protocol 2025-11-25, as desktop hosts do.
  async "sdk-1-stdio"(): Promise<Host> {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
    const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
    const client = new Client(self, { capabilities: { elicitation: {} } });
    client.setRequestHandler(ElicitRequestSchema, (request) => agree(request.params.message));
    await client.connect(new StdioClientTransport({ command: convoy, args: ["connect", url], env: { CONVOY_TOKEN: token } }));
    await client.listTools();
    return { call: async (tool, args) => textOf((await client.callTool({ name: tool, arguments: args })).content), close: () => client.close() };
  },

  async "sdk-2"(): Promise<Host> {
    const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
    const client = new Client(self, { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } });
    client.setRequestHandler("elicitation/create", (request) => agree(request.params.message));
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    await client.listTools();
    return { call: async (tool, args) => textOf((await client.callTool({ name: tool, arguments: args })).content), close: () => client.close() };
  },

  inspector(): Promise<Host> {
    const target = ["--cli", url, "--header", ...Object.entries(headers).map((header) => header.join(": "))];
    return Promise.resolve({
      call(tool, args): Promise<string> {
        const call = ["--method", "tools/call", "--tool-name", tool, "--tool-args-json", JSON.stringify(args)];
        const { stdout, stderr } = spawnSync("node_modules/.bin/mcp-inspector", [...target, ...call], { encoding: "utf8" });
        assert(stdout, stderr);
        return Promise.resolve(textOf((JSON.parse(stdout) as { content: unknown }).content));
      },
      close: () => Promise.resolve(),
    });
  },

  async langchain(): Promise<Host> {
    const { MCPAdapter } = await import("@langchain/mcp-adapters");
    const adapter = new MCPAdapter({ servers: { canteen: { url, headers } } });
    const tools = await adapter.listTools();
    return {
      async call(tool, args): Promise<string> {
        const found = tools.find((listed) => listed.name.endsWith(tool));
        assert(found, `${tool} is not listed`);
        const message = (await found.invoke({ type: "tool_call", id: randomUUID(), name: found.name, args })) as { text: string };
        return message.text;
      },
      close: () => adapter.close(),
    };
  },

  async "openai-agents"(): Promise<Host> {
    const { MCPServerStreamableHttp, getAllMcpTools } = await import("@openai/agents-core");
    const server = new MCPServerStreamableHttp({ name: "canteen", url, requestInit: { headers } });
    await server.connect();
    assert((await getAllMcpTools([server])).some((tool) => tool.name === "submit_selection"));
    return { call: async (tool, args) => textOf(await server.callTool(tool, args)), close: () => server.close() };
  },
};

const open = hosts[name];
assert(open, `the hosts are ${Object.keys(hosts).join(", ")}`);
const host = await open();

/** Makes a call, and returns the part of its answer that the pattern captures. */
async function step(tool: string, args: Record<string, unknown>, expected: RegExp): Promise<string | undefined> {
  const text = await host.call(tool, args);
  assert.match(text, expected);
  return expected.exec(text)?.[1];
}

const delivery = { kind: "delivery", address: "room 12" };
await step("start_playbook", { playbook: "meal-order" }, /Next: call choose_dishes/);
await step("choose_handover", delivery, /TaskWaiting/);
const offer = await step("choose_dishes", {}, /^- (o\d+) /m);
await step("add_to_selection", { offer }, /Next: call choose_handover/);
const digest = await step("choose_handover", delivery, /submit_selection with digest (\w+)/);
await step("submit_selection", { digest }, /meal-order is completed/);
await host.close();
