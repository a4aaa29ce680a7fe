"""Makes calls with the SDK's client, which checks each result against the tool's output schema, and prints the results.

Usage: host.py legacy|2026-07-28 URL SECONDS CALL...
SECONDS is how long the host waits for the next byte. A call is a tool's name, a space and its arguments.
CONVOY_TOKEN is the token.
"""

import asyncio
import json
import os
import sys
from uuid import uuid4

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main(mode: str, url: str, seconds: str, *calls: str) -> None:
    headers = {"Authorization": f"Bearer {os.environ['CONVOY_TOKEN']}", "Convoy-Room": str(uuid4())}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=float(seconds)) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        await client.list_tools()
        for call in calls:
            name, arguments = call.split(" ", 1)
            result = await client.call_tool(name, json.loads(arguments))
            print(result.model_dump_json(by_alias=True, exclude_none=True))


asyncio.run(main(*sys.argv[1:]))
