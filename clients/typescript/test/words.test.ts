import assert from "node:assert/strict";
import { test } from "node:test";
import { Words } from "../src/words.ts";

function heard(...messages: string[]): Words {
  const words = new Words();
  for (const message of messages) words.add(message);
  return words;
}

const cases: [name: string, messages: string[], expected: string][] = [
  ["at the limit", ["a".repeat(8192)], "a".repeat(8192)],
  ["over the limit with no spaces", ["a" + "😀".repeat(3000)], "a" + "😀".repeat(2047)],
  ["the oldest is dropped", ["a".repeat(5000), "b".repeat(5000), "c"], "b".repeat(5000) + "\n\nc"],
  ["blank messages", ["a", " ", ""], "a"],
  ["half of a surrogate pair", ["a\ud800"], "a\ufffd"],
];

for (const [name, messages, expected] of cases) {
  await test(`the text fits the station: ${name}`, () => {
    assert.equal(heard(...messages).text, expected);
  });
}

await test("delivered words last until the next message", () => {
  const words = heard("yes");
  words.markDelivered("yes");
  assert.equal(words.text, "yes");
  words.add("");
  assert.equal(words.text, "");
});

await test("a message during a call stays undelivered", () => {
  const words = heard("a", "b");
  words.markDelivered("a");
  words.add("c");
  assert.equal(words.text, "a\n\nb\n\nc");
});
