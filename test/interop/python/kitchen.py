"""The tools, resources and prompts that every Python server has, whichever library serves them."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Literal
from uuid import UUID

from mcp.types import Icon, ToolAnnotations
from pydantic import AnyUrl, BaseModel, Field

INSTRUCTIONS = "Read the menu before you order."
PHOTO = b"\x89PNG\r\n\x1a\n"
READ = ToolAnnotations.model_validate({"readOnlyHint": True, "openWorldHint": False})
WRITE = ToolAnnotations.model_validate({"title": "Order", "destructiveHint": False, "idempotentHint": True})

Decorator = Callable[..., Callable[[Callable[..., object]], object]]


class Size(StrEnum):
    SMALL = "small"
    LARGE = "large"


class Dish(BaseModel):
    name: Annotated[str, Field(min_length=2, pattern=r"^\S+$", description="The name on the menu.")]
    size: Size = Size.SMALL
    count: Annotated[int, Field(ge=1, le=9)] = 1


class Pickup(BaseModel):
    kind: Literal["pickup"]
    at: datetime


class Delivery(BaseModel):
    kind: Literal["delivery"]
    directions: AnyUrl | None = None


class Order(BaseModel):
    id: UUID
    day: date
    dishes: Annotated[list[Dish], Field(min_length=1)]
    handover: Annotated[Pickup | Delivery, Field(discriminator="kind")]
    tip: Annotated[float, Field(gt=0)] | None = None


class Receipt(BaseModel, extra="forbid"):
    order: Order
    # Convoy's own answers have a field of this name, with another type.
    next: int


class Section(BaseModel):
    name: str
    sections: list["Section"] = []


def place_order(order: Order, note: str | None = None) -> Receipt:
    """Place an order.

    The receipt has the number of the next one.
    """
    return Receipt(order=order, next=2 if note is None else 3)


def price(dish: str, count: Annotated[int, Field(ge=1)] = 1) -> float:
    """Price a dish."""
    return len(dish) * count / 4


def list_dishes() -> list[Dish]:
    """List today's dishes."""
    return [Dish(name="crème"), Dish(name="soup", size=Size.LARGE)]


def count_stock() -> dict[str, int]:
    """Count what is in stock."""
    return {"rice": 2**53 + 1}


def rename(section: Section, name: str) -> Section:
    """Rename a section of the menu."""
    return Section(name=name, sections=section.sections)


def wipe_table() -> None:
    """Wipe the table."""


def burn(dish: str) -> str:
    """Fail to cook a dish."""
    raise ValueError(f"the {dish} is burnt")


pots: dict[str, str] = {}


async def simmer(pot: str, seconds: float) -> str:
    """Leave a pot on the stove."""
    pots[pot] = "simmering"
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        pots[pot] = "cancelled"
        raise
    pots[pot] = "done"
    return pots[pot]


def check_pot(pot: str) -> str:
    """Say what has become of a pot."""
    return pots.get(pot, "empty")


async def knead(report: Callable[[float, float, str], Awaitable[None]]) -> str:
    for turn in (1, 2, 3):
        await report(turn, 3, f"turn {turn}")
    return "kneaded"


def menu() -> str:
    """Today's menu."""
    return "crème, soup"


def logo() -> bytes:
    return PHOTO


def recipe(dish: str) -> str:
    """How to cook a dish."""
    return f"Boil the {dish}."


def review(dish: str, tone: str = "kind") -> str:
    """Ask for a review."""
    return f"Write a {tone} review of the {dish}."


def dishes_starting_with(prefix: str) -> list[str]:
    return [dish.name for dish in list_dishes() if dish.name.startswith(prefix)]


def equip(tool: Decorator, resource: Decorator, prompt: Decorator) -> None:
    """Register everything that needs nothing from the library."""
    tool(title="Place an order", annotations=WRITE, icons=[Icon(src="data:,")])(place_order)
    for read in (price, list_dishes, count_stock, check_pot):
        tool(annotations=READ)(read)
    for write in (rename, wipe_table, burn, simmer):
        tool()(write)
    resource("kitchen://menu", title="Menu", mime_type="text/plain")(menu)
    resource("kitchen://logo", mime_type="image/png")(logo)
    resource("kitchen://recipes/{dish}")(recipe)
    prompt(title="Review")(review)
