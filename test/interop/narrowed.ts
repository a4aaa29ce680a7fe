// Opens the playbook "narrow" through convoy connect, and prints the tools that the SDK lists when it is notified.
// Usage: node narrowed.ts URL
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "narrowed", version: "1" }, {
  listChanged: {
    tools: {
      onChanged(error, tools): void {
        console.log(error ?? tools?.map((tool) => tool.name).join(" "));
        void client.close();
      },
    },
  },
});
const env = { CONVOY_TOKEN: process.env.CONVOY_TOKEN ?? "" };
await client.connect(new StdioClientTransport({ command: process.env.CONVOY ?? "convoy", args: ["connect", process.argv[2] ?? ""], env }));
await client.callTool({ name: "start_playbook", arguments: { playbook: "narrow" } });
