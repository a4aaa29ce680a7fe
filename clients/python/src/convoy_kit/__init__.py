"""Connects an agent to a Convoy station. Each framework has a module of its own."""

from ._answer import Answer
from ._connection import Confirm, Token
from ._conversation import Conversation

__all__ = ["Answer", "Confirm", "Conversation", "Token"]
