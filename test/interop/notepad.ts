// A stateful server that keeps one note for each session. It prints its URL, and exits when its input is closed.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

import { serveSessions, sessions } from "./sessions.ts";

const read = { annotations: { readOnlyHint: true } };

function say(text: string): CallToolResult {
  return { content: [{ type: "text", text }] };
}

serveSessions(false, async (session): Promise<void> => {
  const server = new McpServer({ name: "notepad", version: "1" });
  let note = "blank";
  server.registerTool("write", { inputSchema: { text: z.string() } }, ({ text }) => say((note = text)));
  server.registerTool("read", read, () => say(note));
  server.registerTool("count_sessions", read, () => say(String(sessions.size)));
  // The SDK sends this ping on the session's standalone stream, and drops it if there is none.
  server.registerTool("heartbeat", read, async () => say(JSON.stringify(await server.server.ping())));
  server.registerTool("restart", read, () => {
    sessions.clear();
    return say("restarted");
  });
  server.registerTool("misreport", { outputSchema: { id: z.string() } }, () => ({ content: [], structuredContent: { id: 7 } }));
  server.registerTool("shred", { _meta: { ui: { visibility: ["app"] } } }, () => say((note = "blank")));
  await server.connect(session);
});
process.stdin.resume().on("end", (): void => process.exit());
