export type { Answer } from "./answer.ts";
export type { Confirm, Token } from "./connection.ts";
export { Conversation, type ConversationOptions, type ToolCall } from "./conversation.ts";
