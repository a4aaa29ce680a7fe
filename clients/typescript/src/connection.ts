import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  type DiscoverResult,
  INTERNAL_ERROR,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";

/** A bearer token, or a function that is asked for one before each request. */
export type Token = string | (() => string | Promise<string>);

/** Shows the station's question to the person, and returns true only if they agree. */
export type Confirm = (question: string) => boolean | Promise<boolean>;

type Send<T> = (client: Client, options: RequestOptions) => T | Promise<T>;

// This is the first version in which a station can ask the person.
const protocol = "2026-07-28";
const retryDelaysMs = [200, 1000];
const timeoutMs = 300_000;

class NetworkError extends Error {}

/** A station is stateless, so each request has its own client and there is nothing to close. */
export class Connection {
  readonly #url: URL;
  readonly #token: Token | undefined;
  readonly #confirm: Confirm | undefined;
  #discovered: DiscoverResult | undefined;

  constructor(url: string | URL, token: Token | undefined, confirm: Confirm | undefined) {
    this.#url = new URL(url);
    this.#token = token;
    this.#confirm = confirm;
  }

  /** Makes a request, and makes it again if its answer is lost. */
  async request<T>(send: Send<T>, signal?: AbortSignal): Promise<T> {
    for (const delay of retryDelaysMs) {
      try {
        return await this.#attempt(send, signal);
      } catch (error) {
        if (!isLost(error)) throw error;
      }
      await sleep(delay, undefined, { signal });
    }
    return this.#attempt(send, signal);
  }

  async #attempt<T>(send: Send<T>, signal: AbortSignal | undefined): Promise<T> {
    const client = this.#newClient();
    const token = this.#token;
    const transport = new StreamableHTTPClientTransport(this.#url, {
      authProvider: { token: async () => (typeof token === "function" ? token() : token) },
      fetch: fetchWhole,
    });
    const options = { signal, timeout: timeoutMs };
    try {
      await client.connect(transport, { ...options, prior: this.#discovered && { kind: "modern", discover: this.#discovered } });
      this.#discovered = client.getDiscoverResult();
      return await send(client, options);
    } finally {
      await client.close();
    }
  }

  #newClient(): Client {
    const confirm = this.#confirm;
    const client = new Client(
      { name: "convoy-kit", version: "0.1.0" },
      { capabilities: confirm ? { elicitation: { form: {} } } : {}, versionNegotiation: { mode: { pin: protocol } } },
    );
    if (confirm) {
      client.setRequestHandler("elicitation/create", async ({ params }) => {
        const agreed: unknown = await confirm(params.message); // An untyped callback could return "no".
        return agreed === true ? { action: "accept", content: {} } : { action: "decline" };
      });
    }
    return client;
  }
}

/** Reports whether the station may have acted on a request that has failed. */
export function isLost(error: unknown): boolean {
  if (error instanceof SdkHttpError) return error.status >= 500;
  if (error instanceof ProtocolError) return error.code === INTERNAL_ERROR;
  if (error instanceof SdkError) return error.code === SdkErrorCode.RequestTimeout || isLost(error.cause);
  return error instanceof NetworkError;
}

/** Reads the whole body, because the SDK would wait for its timeout after a stream of events has broken. */
async function fetchWhole(url: string | URL, init?: RequestInit): Promise<Response> {
  try {
    const response = await fetch(url, init);
    return new Response(response.body && (await response.arrayBuffer()), response);
  } catch (cause) {
    throw new NetworkError("the connection to the station failed", { cause });
  }
}
