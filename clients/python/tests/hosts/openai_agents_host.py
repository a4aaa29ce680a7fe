import asyncio

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, SQLiteSession, function_tool
from harness import OWN_INSTRUCTIONS, Order, serve
from openai import AsyncOpenAI

from convoy_kit import Conversation
from convoy_kit.openai_agents import with_station

config = RunConfig(tool_not_found_behavior="return_error_to_model")


@function_tool
def own_tool() -> str:
    return "The host has answered."


def agent_for(order: Order) -> Agent[None]:
    model = OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=order.model, api_key="none"))
    return Agent(name="clerk", instructions=OWN_INSTRUCTIONS, model=model, tools=[own_tool])


async def converse(order: Order) -> None:
    url, token, chat_id, ask_person = order.settings()
    agent, session = agent_for(order), SQLiteSession(chat_id)
    conversation = Conversation(url, token, room=chat_id, confirm=ask_person)
    for message in order.messages:
        conversation.hear(message)
        await Runner.run(with_station(agent, conversation), message, session=session, run_config=config)


async def resume(order: Order) -> None:
    for _ in range(2):
        conversation = Conversation(order.station, order.token, room=order.room)
        await Runner.run(with_station(agent_for(order), conversation, run_id="run-1"), order.messages[0])


asyncio.run(serve(converse, resume))
