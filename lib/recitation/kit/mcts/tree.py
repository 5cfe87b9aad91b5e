"""What a search tree is made of, and what it asks of a world."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

State: TypeAlias = Any
Move: TypeAlias = Any


class World(Protocol):
    """Rules without chance: the same move in the same state always does the same thing."""

    def moves(self, state: State) -> Sequence[Move]:
        """The legal moves, in a fixed order. There are none once it is all over."""

    def step(self, state: State, move: Move) -> tuple[State, float]:
        """The next state, and the reward for this move."""


class Game(World, Protocol):
    """Players +1 and −1 take turns. Rewards are those of player +1; the other gets the opposite."""

    @property
    def longest(self) -> int:
        """No game has more moves than this."""

    def player(self, state: State) -> int:
        """Whose turn it is, or would be if the game were not over."""


@dataclass(slots=True, eq=False)
class Node:
    """A state, the move to it and what that paid, and N visits whose returns total U."""

    state: State
    move: Move = None
    reward: float = 0.0
    N: int = 0
    U: float = 0.0
    children: list["Node"] = field(default_factory=list, repr=False)


Backup: TypeAlias = Callable[[list[Node], float], None]
"""Takes a path from the root and what the rollout below it earned, and updates the path's nodes."""
