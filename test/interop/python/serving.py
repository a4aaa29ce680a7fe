"""Serves a library's server in each of its HTTP modes at once, because starting Python takes longer than a test."""

import os
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

# NewApp takes the endpoint's path, whether it is stateless, and whether it answers with JSON.
NewApp = Callable[[str, bool, bool], Starlette]


def serve(new_app: NewApp, old_transport: Starlette) -> None:
    """Print the base URL, and serve until the input is closed."""
    apps = {
        "/stateful-sse": new_app("/mcp", False, False),
        "/stateful-json": new_app("/mcp", False, True),
        "/stateless-sse": new_app("/mcp", True, False),
        "/stateless-json": new_app("/mcp", True, True),
        # Starlette redirects /mounted/mcp to /mounted/mcp/.
        "/mounted/mcp": new_app("/", False, False),
        "/old": old_transport,
    }

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for app in apps.values():
                await stack.enter_async_context(app.router.lifespan_context(app))
            yield

    root = Starlette(routes=[Mount(path, app) for path, app in apps.items()], lifespan=lifespan)
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on its own sockets.
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    threading.Thread(target=exit_at_end_of_input).start()
    uvicorn.Server(uvicorn.Config(root, log_level="critical")).run([listener])


def exit_at_end_of_input() -> None:
    sys.stdin.read()
    os._exit(0)  # A graceful shutdown would wait for every open stream.
