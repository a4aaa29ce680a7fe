// Serves a stdio MCP server over Streamable HTTP on loopback, with a process for each session.
// Usage: node bridge.ts json|sse SERVER [ARGUMENT...]. It prints its URL, and ends with its input.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const [format, ...args] = process.argv.slice(2);
const sessions = new Map<string, StreamableHTTPServerTransport>();
const children: StdioClientTransport[] = [];

function openSession(): StreamableHTTPServerTransport {
  const env = { MEMORY_FILE_PATH: process.env.MEMORY_FILE_PATH ?? "" };
  const child = new StdioClientTransport({ command: process.execPath, args, env, stderr: "ignore" });
  const session = new StreamableHTTPServerTransport({
    enableJsonResponse: format === "json",
    sessionIdGenerator: randomUUID,
    onsessioninitialized: async (id: string): Promise<void> => {
      sessions.set(id, session);
      children.push(child);
      await child.start();
    },
  });
  session.onmessage = (message): void => void child.send(message).catch(console.error);
  child.onmessage = (message): void => void session.send(message).catch(console.error);
  return session;
}

const web = createServer((request, response): void => {
  const session = sessions.get(String(request.headers["mcp-session-id"])) ?? openSession();
  session.handleRequest(request, response).catch(console.error);
});
web.listen(0, "127.0.0.1", (): void => {
  console.log(`http://127.0.0.1:${String((web.address() as AddressInfo).port)}/mcp`);
});
process.stdin.resume().on("end", (): void => {
  void Promise.all(children.map((child) => child.close())).then(() => process.exit());
});
