"""The kit for Pydantic AI."""

from base64 import b64decode
from typing import Any

from pydantic_ai import BinaryContent, ModelResponse, RunContext, ToolDefinition
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from ._conversation import Conversation

__all__ = ["StationToolset"]

# The station checks the arguments, and its refusal says what to change.
ANY_OBJECT = SchemaValidator(core_schema.dict_schema(core_schema.str_schema()))


class StationToolset(AbstractToolset[Any]):
    """Gives an agent the station's tools and instructions."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation

    @property
    def id(self) -> str | None:
        return None

    async def get_instructions(self, ctx: RunContext[Any]) -> str | None:
        return await self._conversation.instructions() or None

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        definitions = [
            ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.input_schema)
            for tool in await self._conversation.list_tools()
        ]
        return {
            tool.name: ToolsetTool(toolset=self, tool_def=tool, max_retries=ctx.max_retries, args_validator=ANY_OBJECT)
            for tool in definitions
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> str | list[str | BinaryContent]:
        call_id, scope = ctx.tool_call_id or "", _response_time(ctx)
        answer = await self._conversation.call_tool(name, tool_args, call_id=call_id, scope=scope)
        if answer.is_error:
            raise ToolFailed(answer.text)  # ModelRetry would end the run after a few refusals.
        images = [BinaryContent(b64decode(image.data), media_type=image.mime_type) for image in answer.images]
        return [answer.text, *images] if images else answer.text


def _response_time(ctx: RunContext[Any]) -> str:
    """A response keeps the local time of its arrival in a saved history, while a resumed run has a new id."""
    for message in reversed(ctx.messages):
        if isinstance(message, ModelResponse):
            return message.timestamp.isoformat()
    raise RuntimeError("the run's history has no model response for this tool call")
