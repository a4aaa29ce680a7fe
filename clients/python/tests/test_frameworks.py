"""Checks what the agent loops in test/kits cannot show. No test here makes a request."""

import asyncio
from typing import Any

import pytest
from agents import Agent, RunConfig, Runner
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain.tools import tool
from langchain_core.language_models import FakeListChatModel
from mcp import types

from convoy_kit import Answer, Conversation
from convoy_kit.langchain import StationMiddleware
from convoy_kit.openai_agents import with_station

URL = "http://127.0.0.1/mcp"


class PhotoStation(Conversation):
    def __init__(self) -> None:
        super().__init__(URL, None, room="chat")

    async def instructions(self) -> str:
        return ""

    async def list_tools(self) -> list[types.Tool]:
        return [types.Tool(name="photo", input_schema={"type": "object"})]

    async def call_tool(self, name: str, arguments: dict[str, Any], *, call_id: str, scope: str) -> Answer:
        return Answer("A photo.", (types.ImageContent(data="cGhvdG8h", mime_type="image/png"),))


def test_an_empty_room_is_rejected() -> None:
    with pytest.raises(ValueError, match="room is empty"):
        Conversation(URL, None, room="")


def test_openai_agents_shows_an_image_to_the_model() -> None:
    model = ScriptedModel([[function_call("photo", {}, call_id="call_1")], [assistant_message("Done.")]])
    agent = with_station(Agent(name="clerk", model=model), PhotoStation())
    asyncio.run(Runner.run(agent, "Hello.", run_config=RunConfig(tracing_disabled=True)))
    assert {"type": "input_image", "image_url": "data:image/png;base64,cGhvdG8h"} in model.calls[1].input[-1]["output"]


def test_langchain_rejects_a_tool_that_would_bypass_the_station(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    photo = tool("photo", description="Takes a photo.")(lambda: "")
    agent = create_agent(FakeListChatModel(responses=[]), [photo], middleware=[StationMiddleware(PhotoStation())])
    with pytest.raises(ValueError, match="'photo' would bypass"):
        asyncio.run(agent.ainvoke({"messages": []}))
