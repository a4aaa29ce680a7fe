"""Keeps the person's words for the station, within the size that it accepts."""

import re

MAX_BYTES = 8 * 1024
SEPARATOR = "\n\n"


class Words:
    """The person's latest message, after any earlier ones that no call has delivered."""

    def __init__(self) -> None:
        self.text = ""
        self._undelivered: list[str] = []

    def add(self, message: str) -> None:
        if message.strip():
            self._undelivered.append(_shorten(message))
        while len(SEPARATOR.join(self._undelivered).encode()) > MAX_BYTES:
            del self._undelivered[0]
        self.text = SEPARATOR.join(self._undelivered)

    def mark_delivered(self, text: str) -> None:
        if text == self.text:  # Otherwise the person has spoken again during the call.
            self._undelivered.clear()


def _shorten(message: str) -> str:
    encoded = message.encode(errors="replace")
    if len(encoded) <= MAX_BYTES:
        return encoded.decode()
    start = encoded[:MAX_BYTES].decode(errors="ignore")
    # A cut inside a word could turn 1000 into 100, which the person never said.
    whole_words = re.match(r"(.*\S)\s", start, re.DOTALL)
    return whole_words[1] if whole_words else start
