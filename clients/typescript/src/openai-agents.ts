import { randomUUID } from "node:crypto";
import type { Tool as StationTool } from "@modelcontextprotocol/client";
import { type Agent, type AgentOutputType, tool, type Tool } from "@openai/agents";
import type { Conversation } from "./conversation.ts";

export interface StationOptions {
  /**
   * A name that no other run in the room has. Pass the same one to resume or repeat a run with a new copy of the
   * agent, so that its tool calls keep their idempotency keys.
   */
  runId?: string | undefined;
}

/** Returns a copy of the agent that also has the station's tools and instructions. Make one for each run. */
export function withStation<Context, Output extends AgentOutputType>(
  agent: Agent<Context, Output>,
  conversation: Conversation,
  { runId }: StationOptions = {},
): Agent<Context, Output> {
  const copyId = randomUUID();
  // The SDK itself refuses an id that is reused within a run.
  const scope = (): string => runId || `${copyId}/${String(conversation.messagesHeard)}`;
  const copy = agent.clone({
    instructions: async (context) => [await agent.getSystemPrompt(context), await conversation.instructions()].filter(Boolean).join("\n\n"),
  });
  // The SDK does not tell an MCPServer the id of a tool call, so the station's tools are function tools.
  const ownMcpTools = copy.getMcpTools.bind(copy);
  copy.getMcpTools = async (...args) => [
    ...(await ownMcpTools(...args)),
    ...(await conversation.listTools()).map((listed) => functionTool<Context>(listed, conversation, scope)),
  ];
  return copy;
}

function functionTool<Context>({ name, description = "", inputSchema }: StationTool, conversation: Conversation, scope: () => string): Tool<Context> {
  return tool({
    name,
    description,
    parameters: { properties: {}, required: [], ...inputSchema } as OpenSchema,
    strict: false,
    async execute(args, _context, details) {
      if (!details?.toolCall) throw new TypeError("a station's tool needs the id of the tool call");
      const call = { name, args: args as Record<string, unknown>, id: details.toolCall.callId, scope: scope() };
      const { text, images } = await conversation.callTool(call, details.signal);
      if (images.length === 0) return text;
      return [{ type: "text", text }, ...images.map(({ data, mimeType }) => ({ type: "image", image: { data, mediaType: mimeType } }))];
    },
  });
}

/** The SDK's type for a schema that is not strict. At run time it takes any schema of an object. */
interface OpenSchema {
  type: "object";
  properties: Record<string, never>;
  required: string[];
  additionalProperties: true;
}
