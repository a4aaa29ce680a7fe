// Reads a JSON list of texts, and prints the list of their sizes in tokens.
import { json } from "node:stream/consumers";

import { getEncoding } from "js-tiktoken";

const encoding = getEncoding("o200k_base");
const texts = (await json(process.stdin)) as string[];
console.log(JSON.stringify(texts.map((text) => encoding.encode(text).length)));
