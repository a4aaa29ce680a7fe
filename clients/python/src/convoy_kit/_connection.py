"""Makes requests to a station through the MCP SDK."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from typing import TypeAlias, TypeVar

from mcp import Client, MCPError, types
from mcp.client.oauth import BearerAuth

Token: TypeAlias = str | Callable[[], str | Awaitable[str]]
"""A bearer token, or a function that is asked for one before each request."""

Confirm: TypeAlias = Callable[[str], bool | Awaitable[bool]]
"""Shows the station's question to the person, and returns True only if they agree."""

# This is the first version in which a station can ask the person.
PROTOCOL = "2026-07-28"
RETRY_DELAYS_SECONDS = (0.2, 1.0)

T = TypeVar("T")


class Connection:
    """A station is stateless, so each request has its own client and there is nothing to close."""

    def __init__(self, url: str, token: Token | None, confirm: Confirm | None) -> None:
        self._url = url
        self._confirm = confirm
        self._auth = None if token is None else _bearer(token)

    async def request(self, send: Callable[[Client], Awaitable[T]]) -> T:
        """Make a request, and make it again if its answer is lost."""
        for delay in RETRY_DELAYS_SECONDS:
            try:
                return await self._attempt(send)
            except MCPError as error:
                if not is_lost(error):
                    raise
            await asyncio.sleep(delay)
        return await self._attempt(send)

    async def _attempt(self, send: Callable[[Client], Awaitable[T]]) -> T:
        async with Client(
            self._url,
            mode=PROTOCOL,
            auth=self._auth,
            elicitation_callback=self._ask_person if self._confirm else None,
            elicitation_capabilities=types.ElicitationCapability(form=types.FormElicitationCapability()),
            keep_open_on_network_error=True,
            # A write that was made must not look like a failure because its result breaks a schema.
            validate_tool_results=False,
        ) as client:
            try:
                return await send(client)
            except Exception as error:
                failure = error
        # The SDK wraps in a group whatever is raised inside the block, or by the host's callback.
        while isinstance(failure, ExceptionGroup) and len(failure.exceptions) == 1:
            failure = failure.exceptions[0]
        raise failure

    async def _ask_person(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        if self._confirm and await _resolve(self._confirm(params.message)) is True:
            return types.ElicitResult(action="accept", content={})
        return types.ElicitResult(action="decline")


def is_lost(error: MCPError) -> bool:
    """Report whether the station may have acted. The SDK reports a proxy's 502 or 504 as an internal error."""
    return error.code in (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT, types.INTERNAL_ERROR, types.PARSE_ERROR)


def _bearer(token: Token) -> BearerAuth:
    async def current() -> str:
        return token if isinstance(token, str) else await _resolve(token())

    return BearerAuth(current, allow_insecure_http=True)  # Inside a cluster, a gateway serves plain HTTP.


async def _resolve(value: T | Awaitable[T]) -> T:
    return await value if inspect.isawaitable(value) else value
