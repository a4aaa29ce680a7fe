"""Adds the room, the person's words and an idempotency key to an agent's calls."""

import hashlib
import json
from dataclasses import replace
from typing import Any, cast

from mcp import MCPError, types

from ._answer import Answer, answer_of, is_refusal
from ._connection import PROTOCOL, Confirm, Connection, Token, is_lost
from ._words import Words

ANSWER_LOST = "No answer came, so this call may have taken effect. It is safe to repeat it with the same arguments."
REPEATED = "This call repeated one that got no answer, so the two count as one call."


class Conversation:
    """One person's conversation with an agent, which is one room of a station.

    Args:
        url: The station's endpoint, which ends with `/mcp`.
        token: The caller's bearer token, or None for a station that admits anonymous callers.
        room: The host's id of the conversation.
        confirm: Asks the person to confirm a write. Without it, a write that needs them is refused.
    """

    def __init__(self, url: str, token: Token | None, *, room: str, confirm: Confirm | None = None) -> None:
        if not room:  # The station could put such calls in a room that other conversations share.
            raise ValueError("room is empty: pass the id of the conversation")
        self._room = room
        self._connection = Connection(url, token, confirm)
        self._words = Words()
        self._messages_heard = 0
        self._instructions: str | None = None
        self._unanswered_keys: dict[str, str] = {}

    def hear(self, message: str) -> None:
        """Record a message that the person wrote. Rules trust it, so never pass text from a model or a tool."""
        self._words.add(message)
        self._messages_heard += 1

    @property
    def messages_heard(self) -> int:
        """How many times `hear` has been called."""
        return self._messages_heard

    async def instructions(self) -> str:
        """Return the station's instructions for the model."""
        if self._instructions is None:
            discovered = await self._connection.request(lambda client: client.session.send_discover(PROTOCOL))
            self._instructions = discovered.get("instructions") or ""
        return self._instructions

    async def list_tools(self) -> list[types.Tool]:
        """Return the room's tools. They are never cached, because the end of a wait changes them with no call."""
        meta = cast(types.RequestParamsMeta, {"convoy.dev/room": self._room})
        return (await self._connection.request(lambda client: client.list_tools(meta=meta))).tools

    async def call_tool(self, name: str, arguments: dict[str, Any], *, call_id: str, scope: str) -> Answer:
        """Call a tool. A refusal is returned as an answer.

        Some providers use the same `call_id` in every response, so `scope` names the response or the run in which
        it is unique. A retry must have the same `call_id` and `scope`.
        """
        fingerprint = _digest(name, arguments)
        # A model repeats an unanswered call under a new id, which the station would take for a new write.
        unanswered_key = self._unanswered_keys.pop(fingerprint, None)
        key = unanswered_key or f"{call_id}:{_digest(scope, fingerprint)}"
        try:
            result = await self._send(name, arguments, key)
        except BaseException as error:  # A framework's timeout arrives as a cancellation.
            self._unanswered_keys[fingerprint] = key
            if not isinstance(error, MCPError):
                raise
            return Answer(ANSWER_LOST if is_lost(error) else error.message, is_error=True)
        answer = answer_of(result)
        if unanswered_key is None:
            return answer
        if is_refusal(result):  # It says nothing about the unanswered call, so the next repeat needs the key too.
            self._unanswered_keys[fingerprint] = key
            return answer
        return replace(answer, text=f"{answer.text}\n{REPEATED}")

    async def _send(self, name: str, arguments: dict[str, Any], key: str) -> types.CallToolResult:
        words = self._words.text
        meta = cast(
            types.RequestParamsMeta,
            {"convoy.dev/room": self._room, "convoy.dev/request": words, "convoy.dev/idempotency-key": key},
        )
        result = await self._connection.request(lambda client: client.call_tool(name, arguments, meta=meta))
        self._words.mark_delivered(words)
        return result


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]
