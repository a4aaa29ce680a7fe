import { createHash } from "node:crypto";
import { type CallToolResult, ProtocolError, type Tool } from "@modelcontextprotocol/client";
import { type Answer, answerOf, isRefusal } from "./answer.ts";
import { type Confirm, Connection, isLost, type Token } from "./connection.ts";
import { Words } from "./words.ts";

const answerLost = "No answer came, so this call may have taken effect. It is safe to repeat it with the same arguments.";
const repeated = "This call repeated one that got no answer, so the two count as one call.";

export interface ConversationOptions {
  /** The station's endpoint, which ends with `/mcp`. */
  url: string | URL;
  /** The caller's bearer token. Leave it out for a station that admits anonymous callers. */
  token?: Token | undefined;
  /** The host's id of the conversation. */
  room: string;
  /** Asks the person to confirm a write. Without it, a write that needs them is refused. */
  confirm?: Confirm | undefined;
}

/** A model's call of a tool. A retry must have the same `id` and `scope`. */
export interface ToolCall {
  name: string;
  args: Record<string, unknown>;
  id: string;
  /** Names the response or the run in which `id` is unique, because some providers use the same id in every response. */
  scope: string;
}

/** One person's conversation with an agent, which is one room of a station. */
export class Conversation {
  readonly #room: string;
  readonly #connection: Connection;
  readonly #words = new Words();
  readonly #unansweredKeys = new Map<string, string>();
  #messagesHeard = 0;

  constructor({ url, token, room, confirm }: ConversationOptions) {
    // The station could put such calls in a room that other conversations share.
    if (!room) throw new TypeError("room is empty: pass the id of the conversation");
    this.#room = room;
    this.#connection = new Connection(url, token, confirm);
  }

  /** Records a message that the person wrote. Rules trust it, so never pass text from a model or a tool. */
  hear(message: string): void {
    this.#words.add(message);
    this.#messagesHeard++;
  }

  /** How many times `hear` has been called. */
  get messagesHeard(): number {
    return this.#messagesHeard;
  }

  /** Returns the station's instructions for the model. */
  instructions(signal?: AbortSignal): Promise<string> {
    return this.#connection.request((client) => client.getInstructions() ?? "", signal);
  }

  /** Returns the room's tools. They are never cached, because the end of a wait changes them with no call. */
  async listTools(signal?: AbortSignal): Promise<Tool[]> {
    const _meta = { "convoy.dev/room": this.#room };
    return (await this.#connection.request((client, options) => client.listTools({ _meta }, options), signal)).tools;
  }

  /** Calls a tool. A refusal is returned as an answer. */
  async callTool(call: ToolCall, signal?: AbortSignal): Promise<Answer> {
    const fingerprint = digest(call.name, call.args);
    // A model repeats an unanswered call under a new id, which the station would take for a new write.
    const unansweredKey = this.#unansweredKeys.get(fingerprint);
    const key = unansweredKey ?? `${call.id}:${digest(call.scope, fingerprint)}`;
    this.#unansweredKeys.delete(fingerprint);
    try {
      const result = await this.#send(call, key, signal);
      const answer = answerOf(result);
      if (unansweredKey === undefined) return answer;
      if (!isRefusal(result)) return { ...answer, text: `${answer.text}\n${repeated}` };
      // A refusal says nothing about the unanswered call, so the next repeat needs the key too.
      this.#unansweredKeys.set(fingerprint, key);
      return answer;
    } catch (error) {
      this.#unansweredKeys.set(fingerprint, key);
      if (isLost(error)) return { text: answerLost, images: [], isError: true };
      if (error instanceof ProtocolError) return { text: error.message, images: [], isError: true };
      throw error;
    }
  }

  async #send({ name, args }: ToolCall, key: string, signal: AbortSignal | undefined): Promise<CallToolResult> {
    const words = this.#words.text;
    const _meta = { "convoy.dev/room": this.#room, "convoy.dev/request": words, "convoy.dev/idempotency-key": key };
    const result = await this.#connection.request((client, options) => client.callTool({ name, arguments: args, _meta }, options), signal);
    this.#words.markDelivered(words);
    return result;
  }
}

function digest(...values: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(values, withSortedKeys)).digest("hex").slice(0, 32);
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
