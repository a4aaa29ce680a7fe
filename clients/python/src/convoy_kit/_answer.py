"""Picks what a model may read out of a tool result."""

import json
from dataclasses import dataclass

from mcp import types

GUIDANCE = "convoy.dev/guidance"


@dataclass(frozen=True)
class Answer:
    """A tool result without its `_meta`, which can hold the secret of a confirmation."""

    text: str
    images: tuple[types.ImageContent, ...] = ()
    is_error: bool = False


def answer_of(result: types.CallToolResult) -> Answer:
    texts = [_text_of(block) for block in result.content if block.type != "image"]
    images = [types.ImageContent(data=b.data, mime_type=b.mime_type) for b in result.content if b.type == "image"]
    structured = result.structured_content
    guidance_blocks = 1 if isinstance(structured, dict) and GUIDANCE in structured else 0
    if structured is not None and len(texts) <= guidance_blocks:  # The tool gave its data no text form.
        texts = [json.dumps(structured, ensure_ascii=False)]
    return Answer("\n".join(texts), tuple(images), result.is_error)


def is_refusal(result: types.CallToolResult) -> bool:
    """Tell the station's refusal from a tool server's own error."""
    return result.is_error and isinstance(result.structured_content, dict) and "refusal" in result.structured_content


def _text_of(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
        case _:
            return f"[The result has {block.type} content that cannot be shown.]"
