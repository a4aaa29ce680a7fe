// Serves MCP sessions over Streamable HTTP on loopback, and prints the URL.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

export const sessions = new Map<string, StreamableHTTPServerTransport>();

/** Calls begin for each new session, before its first message. */
export function serveSessions(json: boolean, begin: (session: StreamableHTTPServerTransport) => Promise<void>): void {
  function open(): StreamableHTTPServerTransport {
    const session = new StreamableHTTPServerTransport({
      enableJsonResponse: json,
      sessionIdGenerator: randomUUID,
      onsessioninitialized: async (id: string): Promise<void> => {
        sessions.set(id, session);
        await begin(session);
      },
      onsessionclosed: (id: string): void => void sessions.delete(id),
    });
    return session;
  }
  const web = createServer((request, response): void => {
    const session = sessions.get(String(request.headers["mcp-session-id"])) ?? open();
    session.handleRequest(request, response).catch(console.error);
  });
  web.listen(0, "127.0.0.1", (): void => {
    console.log(`http://127.0.0.1:${String((web.address() as AddressInfo).port)}/mcp`);
  });
}
