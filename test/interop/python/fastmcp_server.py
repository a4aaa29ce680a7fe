"""The kitchen on FastMCP. Usage: fastmcp_server.py http|stdio."""

import logging
import sys
from uuid import uuid4

import fastmcp
from fastmcp import Context, FastMCP
from fastmcp.utilities.types import Image
from fastmcp_tasks import TasksExtension
from mcp.types import CompletionArgument
from starlette.applications import Starlette

import kitchen
from serving import serve

fastmcp.settings.check_for_updates = "off"
fastmcp.settings.telemetry_mode = "off"
logging.disable()  # Each failure that a test asks for would print a traceback.


def new_server() -> FastMCP:
    server = FastMCP("kitchen", instructions=kitchen.INSTRUCTIONS)
    server.add_extension(TasksExtension(name=str(uuid4())))  # The servers of one process must not share a queue.
    kitchen.equip(server.tool, server.resource, server.prompt)

    @server.tool(description="Add a dish to this session's tray.")
    async def add_to_tray(dish: str, ctx: Context) -> list[str]:
        tray = [*(await ctx.get_state("tray") or []), dish]
        await ctx.set_state("tray", tray)
        return tray

    @server.tool(description="Knead, and report progress.")
    async def knead(ctx: Context) -> str:
        return await kitchen.knead(ctx.report_progress)

    @server.tool(description="Take a photo.", annotations=kitchen.READ)
    def photograph() -> Image:
        return Image(data=kitchen.PHOTO, format="png")

    @server.tool(description="Bake, as a task if the client can wait for one.", task=True)
    async def bake(ctx: Context) -> str:
        return "baked in a task" if ctx.is_background_task else "baked at once"

    @server.completion
    def complete(_ref: object, argument: CompletionArgument, _context: object) -> list[str]:
        return kitchen.dishes_starting_with(argument.value)

    return server


def new_app(path: str, stateless: bool, json: bool) -> Starlette:
    return new_server().http_app(path, stateless_http=stateless, json_response=json)


if sys.argv[1] == "stdio":
    new_server().run(show_banner=False)
else:
    serve(new_app, new_server().http_app(transport="sse"))
