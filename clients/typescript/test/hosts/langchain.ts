import { MemorySaver } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { Conversation } from "convoy-kit";
import { stationMiddleware } from "convoy-kit/langchain";
import { createAgent, HumanMessage, tool } from "langchain";
import { type Order, ownInstructions as systemPrompt, serve } from "./harness.ts";

const tools = [tool(() => "The host has answered.", { name: "own_tool", description: "Asks the host.", schema: { type: "object" } })];
const config = { configurable: { thread_id: "thread" } };

function modelAt(baseURL: string): ChatOpenAI {
  return new ChatOpenAI({ model: "scripted", apiKey: "none", configuration: { baseURL } });
}

async function converse({ url, token, chatId, askPerson, modelUrl, messages }: Order): Promise<void> {
  const model = modelAt(modelUrl);
  const checkpointer = new MemorySaver();
  const conversation = new Conversation({ url, token, room: chatId, confirm: askPerson });
  const agent = createAgent({ model, tools, systemPrompt, checkpointer, middleware: [stationMiddleware(conversation)] });
  for (const message of messages) {
    conversation.hear(message);
    await agent.invoke({ messages: [new HumanMessage(message)] }, config);
  }
}

async function resume({ url, token, chatId, modelUrl, messages }: Order): Promise<void> {
  const checkpointer = new MemorySaver();
  const newAgent = () =>
    createAgent({ model: modelAt(modelUrl), checkpointer, middleware: [stationMiddleware(new Conversation({ url, token, room: chatId }))] });
  const first = newAgent();
  await first.invoke({ messages: [new HumanMessage(messages[0])] }, config);
  for await (const state of first.graph.getStateHistory(config)) {
    if (state.next.includes("tools")) await newAgent().invoke(null, state.config);
  }
}

await serve(converse, resume);
