"""The kit for LangChain."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command
from mcp import types

from ._conversation import Conversation

__all__ = ["StationMiddleware"]


class StationMiddleware(AgentMiddleware[Any, Any]):
    """Gives an agent the station's tools and instructions. Run the agent with `ainvoke` or `astream`."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        # A tool stays here after the list is narrowed, so that the station can say why it is refused.
        self._known_tools: dict[str, _StationTool] = {}

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        tools = await self._list_tools()
        for own in request.tools:
            if isinstance(own, BaseTool) and own.name in self._known_tools:
                raise ValueError(f"the agent's tool {own.name!r} would bypass the station's tool: rename or remove it")
        system_message = _append(request.system_message, await self._conversation.instructions())
        return await handler(request.override(tools=[*request.tools, *tools], system_message=system_message))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolMessage | Command[Any]]]
    ) -> ToolMessage | Command[Any]:
        name, call_id = request.tool_call["name"], request.tool_call["id"] or ""
        if request.tool is None and name not in self._known_tools:  # A run can resume from a checkpoint here.
            await self._list_tools()
        if request.tool is not None or name not in self._known_tools:
            return await handler(request)
        identity = {"call_id": call_id, "scope": _response_id(request)}
        return await handler(request.override(tool=self._known_tools[name].model_copy(update=identity)))

    async def _list_tools(self) -> list["_StationTool"]:
        tools = [_StationTool.of(tool, self._conversation) for tool in await self._conversation.list_tools()]
        self._known_tools.update((tool.name, tool) for tool in tools)
        return tools


class _StationTool(BaseTool):
    """A StructuredTool would keep an argument named `config` for itself."""

    conversation: Conversation
    call_id: str = ""
    scope: str = ""

    @classmethod
    def of(cls, tool: types.Tool, conversation: Conversation) -> "_StationTool":
        schema = {"properties": {}, **tool.input_schema}
        return cls(name=tool.name, description=tool.description or "", args_schema=schema, conversation=conversation)

    def _run(self, /, **arguments: object) -> ToolMessage:
        raise NotImplementedError("a station's tools are asynchronous: run the agent with ainvoke or astream")

    async def _arun(self, /, **arguments: object) -> ToolMessage:
        if not self.scope:
            raise RuntimeError("a station's tool can only be called through StationMiddleware")
        answer = await self.conversation.call_tool(self.name, arguments, call_id=self.call_id, scope=self.scope)
        images = [{"type": "image", "base64": image.data, "mime_type": image.mime_type} for image in answer.images]
        return ToolMessage(
            [{"type": "text", "text": answer.text}, *images] if images else answer.text,
            name=self.name,
            tool_call_id=self.call_id,
            status="error" if answer.is_error else "success",
        )


def _response_id(request: ToolCallRequest) -> str:
    """LangGraph gives each message an id that is unique in its thread, and keeps it in checkpoints."""
    for message in reversed(request.state["messages"]):
        if isinstance(message, AIMessage) and message.id:
            return message.id
    raise RuntimeError("the agent's state has no model response for this tool call")


def _append(message: SystemMessage | None, text: str) -> SystemMessage | None:
    if not text:
        return message
    if message is None:
        return SystemMessage(text)
    if isinstance(message.content, str):
        return message.model_copy(update={"content": f"{message.content}\n\n{text}"})
    return message.model_copy(update={"content": [*message.content, {"type": "text", "text": text}]})
