import { Agent, MemorySession, OpenAIProvider, run, tool } from "@openai/agents";
import { Conversation } from "convoy-kit";
import { withStation } from "convoy-kit/openai-agents";
import { z } from "zod";
import { type Order, ownInstructions, serve } from "./harness.ts";

const ownTool = tool({ name: "own_tool", description: "Asks the host.", parameters: z.object({}), execute: () => "The host has answered." });

async function agentFor(modelUrl: string): Promise<Agent> {
  const model = await new OpenAIProvider({ baseURL: modelUrl, apiKey: "none", useResponses: false }).getModel("scripted");
  return new Agent({ name: "clerk", instructions: ownInstructions, model, tools: [ownTool] });
}

async function converse({ url, token, chatId, askPerson, modelUrl, messages }: Order): Promise<void> {
  const agent = await agentFor(modelUrl);
  const session = new MemorySession();
  const conversation = new Conversation({ url, token, room: chatId, confirm: askPerson });
  for (const message of messages) {
    conversation.hear(message);
    await run(withStation(agent, conversation), message, { session, toolNotFoundBehavior: "return_error_to_model" });
  }
}

async function resume({ url, token, chatId, modelUrl, messages }: Order): Promise<void> {
  for (let attempt = 0; attempt < 2; attempt++) {
    const conversation = new Conversation({ url, token, room: chatId });
    await run(withStation(await agentFor(modelUrl), conversation, { runId: "run-1" }), messages[0]);
  }
}

await serve(converse, resume);
