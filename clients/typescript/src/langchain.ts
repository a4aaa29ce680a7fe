import type { Tool as StationTool } from "@modelcontextprotocol/client";
import { type AgentMiddleware, AIMessage, type BaseMessage, createMiddleware, tool, ToolMessage } from "langchain";
import type { Conversation, ToolCall } from "./conversation.ts";

/** Gives an agent the station's tools and instructions. */
export function stationMiddleware(conversation: Conversation): AgentMiddleware {
  // A name stays here after the list is narrowed, so that the station can say why it is refused.
  const knownTools = new Set<string>();

  async function listTools(signal: AbortSignal | undefined): Promise<StationTool[]> {
    const tools = await conversation.listTools(signal);
    for (const { name } of tools) knownTools.add(name);
    return tools;
  }

  return createMiddleware({
    name: "StationMiddleware",

    async wrapModelCall(request, handler) {
      const tools = await listTools(request.runtime.signal);
      for (const { name } of request.tools) {
        if (typeof name === "string" && knownTools.has(name)) {
          throw new Error(`the agent's tool "${name}" would bypass the station's tool: rename or remove it`);
        }
      }
      const instructions = await conversation.instructions(request.runtime.signal);
      const separator = request.systemMessage.text && instructions ? "\n\n" : "";
      return handler({
        ...request,
        tools: [...request.tools, ...tools.map(toolToOffer)],
        systemMessage: request.systemMessage.concat(separator + instructions),
      });
    },

    async wrapToolCall(request, handler) {
      const { name, id = "" } = request.toolCall;
      // A run can resume from a checkpoint here, before any model call.
      if (!request.tool && !knownTools.has(name)) await listTools(request.runtime.signal);
      if (request.tool || !knownTools.has(name)) return handler(request);
      return handler({ ...request, tool: toolToCall(conversation, { name, id, scope: responseId(request.state.messages) }) });
    },
  });
}

function toolToOffer({ name, description = "", inputSchema }: StationTool) {
  const refuse = (): never => {
    throw new Error("a station's tool can only be called through stationMiddleware");
  };
  return tool(refuse, { name, description, schema: { properties: {}, ...inputSchema } });
}

/** The tool takes any object, because the station checks the arguments and its refusal says what to change. */
function toolToCall(conversation: Conversation, call: Omit<ToolCall, "args">) {
  return tool(
    async (args, { signal }: { signal?: AbortSignal }) => {
      const { text, images, isError } = await conversation.callTool({ ...call, args: args as ToolCall["args"] }, signal);
      const content = images.length === 0 ? text : [{ type: "text", text }, ...images.map((image) => ({ type: "image", ...image }))];
      return new ToolMessage({ content, name: call.name, tool_call_id: call.id, status: isError ? "error" : "success" });
    },
    { name: call.name, schema: { type: "object" } },
  );
}

/** LangGraph gives each message an id that is unique in its thread, and keeps it in checkpoints. */
function responseId(messages: BaseMessage[]): string {
  const id = messages.findLast((message) => AIMessage.isInstance(message))?.id;
  if (!id) throw new Error("the agent's state has no model response for this tool call");
  return id;
}
