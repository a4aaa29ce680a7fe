import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";

/** What a model may read of a tool result. It has no `_meta`, which can hold the secret of a confirmation. */
export interface Answer {
  text: string;
  /** Each image's data is in base64. */
  images: { data: string; mimeType: string }[];
  isError: boolean;
}

export function answerOf({ content, structuredContent: structured, isError = false }: CallToolResult): Answer {
  const texts = content.filter((block) => block.type !== "image").map(textOf);
  const images = content.filter((block) => block.type === "image").map(({ data, mimeType }) => ({ data, mimeType }));
  const guidanceBlocks = hasField(structured, "convoy.dev/guidance") ? 1 : 0;
  const hasOnlyData = structured !== undefined && texts.length <= guidanceBlocks;
  return { text: hasOnlyData ? JSON.stringify(structured) : texts.join("\n"), images, isError };
}

/** Tells the station's refusal from a tool server's own error. */
export function isRefusal({ isError = false, structuredContent }: CallToolResult): boolean {
  return isError && hasField(structuredContent, "refusal");
}

function hasField(value: unknown, name: string): boolean {
  return typeof value === "object" && value !== null && name in value;
}

function textOf(block: ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource" && "text" in block.resource) return block.resource.text;
  if (block.type === "resource_link") return `${block.name}: ${block.uri}`;
  return `[The result has ${block.type} content that cannot be shown.]`;
}
