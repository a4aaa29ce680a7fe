// Makes calls with the SDK 1's client, which checks each result against the tool's output schema, and prints the results.
// Usage: node validating.ts URL SECONDS CALL... SECONDS is how long the host waits for an answer or for progress.
// A call is a tool's name, a space and its arguments. CONVOY_TOKEN is the token.
import { randomUUID } from "node:crypto";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url = "", seconds, ...calls] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.CONVOY_TOKEN ?? ""}`, "Convoy-Room": randomUUID() };
const patience = { timeout: Number(seconds) * 1000, resetTimeoutOnProgress: true, onprogress: (): void => undefined };

const client = new Client({ name: "validating", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
await client.listTools(); // The client learns the schemas from this.
for (const call of calls) {
  const space = call.indexOf(" ");
  const args = JSON.parse(call.slice(space)) as Record<string, unknown>;
  console.log(JSON.stringify(await client.callTool({ name: call.slice(0, space), arguments: args }, undefined, patience)));
}
await client.close();
