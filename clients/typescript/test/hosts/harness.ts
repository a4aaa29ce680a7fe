// Serves the orders of test/kits, each a line of JSON, side by side. The test plays the model over HTTP.
import { createInterface } from "node:readline";
import { inspect } from "node:util";
import type { Confirm, Token } from "convoy-kit";

export const ownInstructions = "Be polite.";

interface Line {
  station: string;
  model: string;
  room: string;
  token: string;
  messages: [string, ...string[]];
  /** A careless host returns other types, so the test sends those too. */
  answers?: boolean[];
  numbered_tokens?: boolean;
  resume?: boolean;
}

export interface Order {
  url: string;
  modelUrl: string;
  chatId: string;
  token: Token;
  messages: Line["messages"];
  askPerson: Confirm | undefined;
}

type Play = (order: Order) => Promise<void>;

export async function serve(converse: Play, resume: Play): Promise<void> {
  for await (const text of createInterface({ input: process.stdin })) {
    const line = JSON.parse(text) as Line;
    const questions: string[] = [];
    void (line.resume ? resume : converse)(orderOf(line, questions))
      .then(() => "", inspect)
      .then((error) => {
        console.log(JSON.stringify({ model: line.model, questions, error }));
      });
  }
}

function orderOf({ station, model, room, token, messages, answers, numbered_tokens }: Line, questions: string[]): Order {
  let number = 0;
  function askPerson(question: string): Promise<boolean> {
    questions.push(question);
    const answer = answers?.shift();
    return answer === undefined ? Promise.reject(new Error("the person has left")) : Promise.resolve(answer);
  }
  return {
    url: station,
    modelUrl: model,
    chatId: room,
    token: numbered_tokens ? () => `${token}.${String(number++)}` : token,
    messages,
    askPerson: answers && askPerson,
  };
}
