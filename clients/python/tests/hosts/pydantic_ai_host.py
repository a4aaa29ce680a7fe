import asyncio

from harness import OWN_INSTRUCTIONS, Order, serve
from pydantic_ai import Agent, ModelMessage, ModelMessagesTypeAdapter
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from convoy_kit import Conversation
from convoy_kit.pydantic_ai import StationToolset


def own_tool() -> str:
    return "The host has answered."


def agent_for(order: Order) -> Agent[None, str]:
    model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=order.model, api_key="none"))
    return Agent(model, instructions=OWN_INSTRUCTIONS, tools=[own_tool])


async def converse(order: Order) -> None:
    url, token, chat_id, ask_person = order.settings()
    agent = agent_for(order)
    history: list[ModelMessage] = []
    conversation = Conversation(url, token, room=chat_id, confirm=ask_person)
    for message in order.messages:
        conversation.hear(message)
        result = await agent.run(message, message_history=history, toolsets=[StationToolset(conversation)])
        history = result.all_messages()


async def resume(order: Order) -> None:
    first, second = (StationToolset(Conversation(order.station, order.token, room=order.room)) for _ in range(2))
    result = await agent_for(order).run(order.messages[0], toolsets=[first])
    before_call = ModelMessagesTypeAdapter.validate_json(result.all_messages_json())[:2]
    await agent_for(order).run(message_history=before_call, toolsets=[second])


asyncio.run(serve(converse, resume))
