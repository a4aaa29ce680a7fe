"""The kitchen on version 1 of the official SDK. Usage: sdk1_server.py http|stdio."""

import sys

from mcp.server.fastmcp import Context, FastMCP, Image
from mcp.server.session import ServerSession
from mcp.types import Completion, CompletionArgument
from starlette.applications import Starlette

import kitchen
from serving import serve


def new_server() -> FastMCP:
    server = FastMCP("kitchen", instructions=kitchen.INSTRUCTIONS, log_level="CRITICAL")
    kitchen.equip(server.tool, server.resource, server.prompt)
    trays: dict[ServerSession, list[str]] = {}

    @server.tool(description="Add a dish to this session's tray.")
    def add_to_tray(dish: str, ctx: Context[ServerSession, None]) -> list[str]:
        trays.setdefault(ctx.session, []).append(dish)
        return trays[ctx.session]

    @server.tool(description="Knead, and report progress.")
    async def knead(ctx: Context[ServerSession, None]) -> str:
        return await kitchen.knead(ctx.report_progress)

    @server.tool(description="Take a photo.", annotations=kitchen.READ)
    def photograph() -> Image:
        return Image(data=kitchen.PHOTO, format="png")

    @server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
    async def complete(_ref: object, argument: CompletionArgument, _context: object) -> Completion:
        return Completion(values=kitchen.dishes_starting_with(argument.value))

    return server


def new_app(path: str, stateless: bool, json: bool) -> Starlette:
    server = new_server()
    server.settings.streamable_http_path = path
    server.settings.stateless_http = stateless
    server.settings.json_response = json
    return server.streamable_http_app()


if sys.argv[1] == "stdio":
    new_server().run()
else:
    serve(new_app, new_server().sse_app())
