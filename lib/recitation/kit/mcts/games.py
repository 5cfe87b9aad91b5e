"""Tic-tac-toe and Connect Four, which are one game on two boards."""

from collections.abc import Iterable, Mapping, Sequence

Cell = tuple[int, int]  # the column from the left and the row from the bottom, both from 0
Position = tuple[tuple[int, ...], int, int, int]
"""The legal moves, a bit for each filled cell, and the tallies of the mover and of the other."""


class InARow:
    """Each move fills the next cell of its own stack. Three or four stones in a line win.

    A player's tally is one integer with a three-bit counter for each line on the board. A stone
    adds 1 to every line through it in a single addition, and a counter that reaches 4 is a win.
    """

    def __init__(self, stacks: Mapping[int, Sequence[Cell]], length: int) -> None:
        cells = [cell for stack in stacks.values() for cell in stack]
        runs = [
            {(x + k * dx, y + k * dy) for k in range(length)}
            for x, y in cells
            for dx, dy in [(1, 0), (0, 1), (1, 1), (1, -1)]
        ]
        counters = {8**n: line for n, line in enumerate(r for r in runs if r <= set(cells))}
        bits = {cell: 1 << n for n, cell in enumerate(cells)}
        self._adds = {
            bit: sum(one for one, line in counters.items() if cell in line)
            for cell, bit in bits.items()
        }
        self._spans = {
            move: (sum(bits[cell] for cell in stack), bits[stack[0]], bits[stack[-1]])
            for move, stack in stacks.items()
        }
        self._fours = 4 * sum(counters)
        head_start = (4 - length) * sum(counters)
        self.stacks, self.longest = stacks, len(cells)
        self.start: Position = (tuple(stacks), 0, head_start, head_start)

    def moves(self, state: Position) -> tuple[int, ...]:
        return state[0]

    def player(self, state: Position) -> int:
        return -1 if state[1].bit_count() % 2 else 1

    def step(self, state: Position, move: int) -> tuple[Position, float]:
        """The next position, and 1 or −1 if the first or the second player has just won."""
        legal, filled, mine, theirs = state
        if move not in legal:
            raise ValueError(f"{move!r} is not a legal move here; the legal moves are {legal}")
        stack, bottom, top = self._spans[move]
        stone = (filled & stack) + bottom  # the carry runs up to the first empty cell
        mine += self._adds[stone]
        if mine & self._fours:
            return ((), filled | stone, theirs, mine), self.player(state)
        if stone == top:
            where = legal.index(move)
            legal = legal[:where] + legal[where + 1 :]
        return (legal, filled | stone, theirs, mine), 0

    def after(self, moves: Iterable[int | str]) -> Position:
        """The position after these moves, which may be a string of digits such as "4453"."""
        state = self.start
        for move in moves:
            state, _ = self.step(state, int(move))
        return state

    def stones(self, moves: Iterable[int | str]) -> list[Cell]:
        """The cell that each of these moves fills."""
        empty = {move: iter(stack) for move, stack in self.stacks.items()}
        return [next(empty[int(move)]) for move in moves]


# Squares are numbered 1 to 9 in reading order, and columns 1 to 7 from the left.
TIC_TAC_TOE = InARow({n + 1: [(n % 3, 2 - n // 3)] for n in range(9)}, length=3)
CONNECT_FOUR = InARow({x + 1: [(x, y) for y in range(6)] for x in range(7)}, length=4)

# The first player is to move, and only a block in column 1 does not lose at once.
PUZZLE = "64556553312166447363422631"
