import asyncio

from harness import OWN_INSTRUCTIONS, Order, serve
from langchain.agents import create_agent
from langchain.messages import HumanMessage
from langchain.tools import tool
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import SecretStr

from convoy_kit import Conversation
from convoy_kit.langchain import StationMiddleware

config: RunnableConfig = {"configurable": {"thread_id": "thread"}}


@tool(description="Asks the host.")
def own_tool() -> str:
    return "The host has answered."


def model_for(order: Order) -> ChatOpenAI:
    return ChatOpenAI(model="scripted", base_url=order.model, api_key=SecretStr("none"))


async def converse(order: Order) -> None:
    url, token, chat_id, ask_person = order.settings()
    model, tools, prompt, saver = model_for(order), [own_tool], OWN_INSTRUCTIONS, InMemorySaver()
    conversation = Conversation(url, token, room=chat_id, confirm=ask_person)
    middleware = [StationMiddleware(conversation)]
    agent = create_agent(model, tools, system_prompt=prompt, middleware=middleware, checkpointer=saver)
    for message in order.messages:
        conversation.hear(message)
        await agent.ainvoke({"messages": [HumanMessage(message)]}, config)


async def resume(order: Order) -> None:
    saver = InMemorySaver()
    first, second = (
        create_agent(model_for(order), middleware=[StationMiddleware(conversation)], checkpointer=saver)
        for conversation in [Conversation(order.station, order.token, room=order.room) for _ in range(2)]
    )
    await first.ainvoke({"messages": [HumanMessage(order.messages[0])]}, config)
    before_call = next(state for state in first.get_state_history(config) if state.next == ("tools",))
    await second.ainvoke(None, before_call.config)


asyncio.run(serve(converse, resume))
