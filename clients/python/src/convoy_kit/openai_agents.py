"""The kit for the OpenAI Agents SDK."""

from typing import Any, TypeVar
from uuid import uuid4

from agents import Agent, AgentBase, RunContextWrapper
from agents.mcp import MCPServer, MCPToolMetaContext
from agents.tool_context import ToolContext
from mcp import types

from ._conversation import Conversation

__all__ = ["with_station"]

Context = TypeVar("Context")


def with_station(agent: Agent[Context], conversation: Conversation, *, run_id: str | None = None) -> Agent[Context]:
    """Return a copy of the agent that also has the station's tools and instructions. Make one for each run.

    Args:
        agent: The agent to copy.
        conversation: The conversation that the run belongs to.
        run_id: A name that no other run in the room has. Pass the same one to resume or repeat a run with a new
            copy, so that its tool calls keep their idempotency keys.
    """

    async def instructions(context: RunContextWrapper[Context], _: Agent[Context]) -> str:
        parts = [await agent.get_system_prompt(context), await conversation.instructions()]
        return "\n\n".join(filter(None, parts))

    return agent.clone(instructions=instructions, mcp_servers=[*agent.mcp_servers, _Station(conversation, run_id)])


class _Station(MCPServer):
    def __init__(self, conversation: Conversation, run_id: str | None) -> None:
        super().__init__(tool_meta_resolver=self._identify_call)
        self._conversation = conversation
        self._run_id = run_id
        self._copy_id = uuid4().hex

    @property
    def name(self) -> str:
        return "convoy"

    def _identify_call(self, call: MCPToolMetaContext) -> dict[str, str]:
        if not isinstance(call.run_context, ToolContext):
            raise TypeError("a station's tool needs a ToolContext, for the id of the tool call")
        # The SDK itself refuses an id that is reused within a run.
        scope = self._run_id or f"{self._copy_id}/{self._conversation.messages_heard}"
        return {"call_id": call.run_context.tool_call_id, "scope": scope}

    async def list_tools(
        self, run_context: RunContextWrapper[Any] | None = None, agent: AgentBase[Any] | None = None
    ) -> list[types.Tool]:
        return await self._conversation.list_tools()

    async def call_tool(
        self, tool_name: str, arguments: dict[str, Any] | None, meta: dict[str, Any] | None = None
    ) -> types.CallToolResult:
        if meta is None:
            raise TypeError("a station's tool can only be called by an agent")
        call_id, scope = meta["call_id"], meta["scope"]
        answer = await self._conversation.call_tool(tool_name, arguments or {}, call_id=call_id, scope=scope)
        content: list[types.ContentBlock] = [types.TextContent(text=answer.text), *answer.images]
        return types.CallToolResult(content=content, is_error=answer.is_error)

    async def connect(self) -> None:
        """A conversation holds no connection."""

    async def cleanup(self) -> None:
        """A conversation holds no connection."""

    async def list_prompts(self) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[])

    async def get_prompt(self, name: str, arguments: dict[str, Any] | None = None) -> types.GetPromptResult:
        raise LookupError(f"a station has no prompts, so it has none named {name!r}")
