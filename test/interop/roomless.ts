// Uses the notepad through a station from two hosts that name no room.
// Usage: node roomless.ts URL. CONVOY_TOKEN is the token.
import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const headers = { Authorization: `Bearer ${process.env.CONVOY_TOKEN ?? ""}` };

async function connect(): Promise<[Client, StreamableHTTPClientTransport]> {
  const client = new Client({ name: "interop", version: "1" });
  const transport = new StreamableHTTPClientTransport(new URL(process.argv[2] ?? ""), { requestInit: { headers } });
  await client.connect(transport);
  return [client, transport];
}

async function call(client: Client, name: string, args: Record<string, unknown> = {}): Promise<string | undefined> {
  return ((await client.callTool({ name, arguments: args })).content as { text: string }[])[0]?.text;
}

const [[one, itsTransport], [other]] = await Promise.all([connect(), connect()]);
await call(one, "write", { text: "milk" });
assert.deepEqual([await call(one, "read"), await call(other, "read")], ["milk", "blank"]);

const before = Number(await call(other, "count_sessions"));
await itsTransport.terminateSession();
assert.equal(Number(await call(other, "count_sessions")), before - 1);
await Promise.all([one.close(), other.close()]);
