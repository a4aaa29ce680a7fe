"""Serves the orders of test/kits, each a line of JSON, side by side. The test plays the model over HTTP."""

import asyncio
import itertools
import json
import sys
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from convoy_kit import Confirm, Token

OWN_INSTRUCTIONS = "Be polite."


@dataclass
class Order:
    station: str
    model: str
    room: str
    token: str
    messages: list[str]
    answers: list[object] | None = None
    numbered_tokens: bool = False
    resume: bool = False
    questions: list[str] = field(default_factory=list)

    def settings(self) -> tuple[str, Token, str, Confirm | None]:
        numbers = itertools.count()
        token = (lambda: f"{self.token}.{next(numbers)}") if self.numbered_tokens else self.token
        return self.station, token, self.room, None if self.answers is None else self._ask_person

    async def _ask_person(self, question: str) -> bool:
        self.questions.append(question)
        if not self.answers:
            raise RuntimeError("the person has left")
        return self.answers.pop(0)  # type: ignore[return-value]  # A careless host returns other types.


Play = Callable[[Order], Awaitable[None]]


async def serve(converse: Play, resume: Play) -> None:
    async def play(order: Order) -> None:
        error = ""
        try:
            await (resume if order.resume else converse)(order)
        except Exception:
            error = traceback.format_exc()
        print(json.dumps({"model": order.model, "questions": order.questions, "error": error}), flush=True)

    async with asyncio.TaskGroup() as group:
        while line := await asyncio.to_thread(sys.stdin.readline):
            group.create_task(play(Order(**json.loads(line))))
