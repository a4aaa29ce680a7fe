// Serves a stdio MCP server over Streamable HTTP on loopback, with a process for each session.
// Usage: node bridge.ts json|sse SERVER [ARGUMENT...]. It prints its URL, and exits when its input is closed.
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { serveSessions } from "./sessions.ts";

const [format, ...args] = process.argv.slice(2);
const children: StdioClientTransport[] = [];

serveSessions(format === "json", async (session): Promise<void> => {
  const env = { MEMORY_FILE_PATH: process.env.MEMORY_FILE_PATH ?? "" };
  const child = new StdioClientTransport({ command: process.execPath, args, env, stderr: "ignore" });
  session.onmessage = (message): void => void child.send(message).catch(console.error);
  child.onmessage = (message): void => void session.send(message).catch(console.error);
  children.push(child);
  await child.start();
});
process.stdin.resume().on("end", (): void => {
  void Promise.all(children.map((child) => child.close())).then(() => process.exit());
});
