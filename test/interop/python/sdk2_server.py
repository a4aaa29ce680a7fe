"""The kitchen on version 2 of the official SDK. Usage: sdk2_server.py http|stdio."""

import sys

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.types import Completion, CompletionArgument
from starlette.applications import Starlette

import kitchen
from serving import serve


def session_of(ctx: Context) -> str:
    return (ctx.headers or {}).get("mcp-session-id", "")


def new_server() -> MCPServer:
    server = MCPServer("kitchen", instructions=kitchen.INSTRUCTIONS, log_level="CRITICAL")
    kitchen.equip(server.tool, server.resource, server.prompt)
    trays: dict[str, list[str]] = {}

    @server.tool(description="Add a dish to this session's tray.")
    def add_to_tray(dish: str, ctx: Context) -> list[str]:
        trays.setdefault(session_of(ctx), []).append(dish)
        return trays[session_of(ctx)]

    @server.tool(description="Knead, and report progress.")
    async def knead(ctx: Context) -> str:
        return await kitchen.knead(ctx.report_progress)

    @server.tool(description="Take a photo.", annotations=kitchen.READ)
    def photograph() -> Image:
        return Image(data=kitchen.PHOTO, format="png")

    @server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
    async def complete(_ref: object, argument: CompletionArgument, _context: object) -> Completion:
        return Completion(values=kitchen.dishes_starting_with(argument.value))

    return server


def new_app(path: str, stateless: bool, json: bool) -> Starlette:
    return new_server().streamable_http_app(streamable_http_path=path, stateless_http=stateless, json_response=json)


if sys.argv[1] == "stdio":
    new_server().run()
else:
    serve(new_app, new_server().sse_app())
