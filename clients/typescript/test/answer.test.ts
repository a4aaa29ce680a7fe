import assert from "node:assert/strict";
import { test } from "node:test";
import type { CallToolResult } from "@modelcontextprotocol/client";
import { answerOf } from "../src/answer.ts";

const text = { type: "text", text: "Next: stop." } as const;

const cases: [name: string, result: CallToolResult, expected: string][] = [
  ["text wins", { content: [text], structuredContent: { a: 1 } }, "Next: stop."],
  ["only data", { content: [], structuredContent: { a: "é" } }, '{"a":"é"}'],
  ["guidance", { content: [text], structuredContent: { a: 1, "convoy.dev/guidance": 2 } }, '{"a":1,"convoy.dev/guidance":2}'],
  ["resource", { content: [{ type: "resource", resource: { uri: "a:b", text: "c" } }] }, "c"],
  ["link", { content: [{ type: "resource_link", name: "c", uri: "a:b" }] }, "c: a:b"],
  ["audio", { content: [{ type: "audio", data: "", mimeType: "audio/wav" }, text] }, "[The result has audio content that cannot be shown.]\nNext: stop."],
];

for (const [name, result, expected] of cases) {
  await test(`the text of a result: ${name}`, () => {
    assert.equal(answerOf(result).text, expected);
  });
}
