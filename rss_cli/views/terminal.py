"""The pieces that terminal output is built from. Strings given to them are never markup."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TextIO

from rich import box
from rich.cells import cell_len
from rich.columns import Columns
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from rss_cli.views.text import plain

if TYPE_CHECKING:
    from rich.progress import Progress

    from rss_cli.prepare.dataset import Layout

Block = RenderableType

WIDTH, BAR, GAP = 80, 20, 2  # columns: of the screen, of a bar, and between cells
_LABEL = 9  # columns for the label of a fact
GOOD, WARN, FAINT = "green", "yellow", "dim"
_RULED = box.Box("    \n    \n ── \n    \n ── \n    \n    \n    \n")
_RULED_ASCII = box.Box("    \n    \n -- \n    \n -- \n    \n    \n    \n", ascii=True)
_TARGET_SOURCES = {
    "option": "named by --target",
    "artifact": "from the artifact",
    "name": "chosen by its name",
    "last numeric column": "a guess: the last numeric column",
}


def text(words: str, style: str = "") -> Text:
    return Text(plain(words), style=style)


def headline(layout: Layout) -> Text:
    """The first line: the response and how it was chosen. It is never wrapped."""
    response = layout.response
    logged = "" if response.log_offset is None else ", on a log scale"
    how = f" ({_TARGET_SOURCES[layout.target_source]}){logged}"
    return Text.assemble(
        ("Response".ljust(_LABEL + 2), "bold"),
        text(response.name, "bold cyan"),
        how,
        no_wrap=True,
        overflow="ignore",
    )


def facts(pairs: Iterable[tuple[str, Block]]) -> Table:
    """Short labels, each with a sentence that wraps beside it."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", min_width=_LABEL, no_wrap=True)
    grid.add_column(overflow="fold")
    for label, sentence in pairs:
        grid.add_row(text(label), _cell(sentence))
    return grid


def table(headers: Sequence[str], rows: Iterable[Sequence[Block]], align: str) -> Table:
    """A table under a rule. `align` has a letter a column: l for text, r for numbers."""
    ruled = Table(box=_RULED, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    ruled.border_style = FAINT
    for header, side in zip(headers, align, strict=True):
        ruled.add_column(text(header), justify="left" if side == "l" else "right", overflow="fold")
    for row in rows:
        ruled.add_row(*map(_cell, row))
    return ruled


def columns(cells: Sequence[Text]) -> Columns:
    """Short items side by side, on as few lines as will hold them."""
    for cell in cells:
        cell.overflow = "fold"
    return Columns(cells, padding=(0, GAP))


def column_width(cells: Iterable[str | Text]) -> int:
    """With the gap that follows it."""
    return max(cell_len(plain(str(cell))) for cell in cells) + GAP


def _cell(content: Block) -> Block:
    return text(content) if isinstance(content, str) else content


@dataclass(frozen=True)
class Bar:
    """A share from 0 to 1 as a bar, with a mark across it at the share `mark`."""

    share: float
    style: str
    mark: float | None = None
    width: int = BAR
    labelled: bool = False  # the share follows, in percent

    @property
    def _label(self) -> str:
        return f" {self.share:4.0%}" * self.labelled

    @property
    def _extra(self) -> int:
        return (self.mark is not None) + len(self._label)

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(self.width // 2 + self._extra, self.width + self._extra)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        full, empty, stroke = "#.|" if options.ascii_only else "■·│"
        width = max(min(self.width, options.max_width - self._extra), 1)
        filled = round(self.share * width)
        if self.mark is not None:
            # Rounding never moves a bar to the wrong side of the mark.
            at = max(round(self.mark * width), 1)
            filled = max(filled, at) if self.share >= self.mark else min(filled, at - 1)
        bar = Text.assemble((full * filled, self.style), (empty * (width - filled), FAINT))
        bar.append(self._label)
        yield bar if self.mark is None else Text.assemble(bar[:at], stroke, bar[at:])


@dataclass(frozen=True)
class Splittable:
    """A table, and what to show in its place on a terminal that is too narrow for it."""

    whole: Table
    parts: Sequence[Block]

    def __rich__(self) -> Table:
        return self.whole


def _fitting(blocks: Iterable[Block], console: Console) -> Iterator[Block]:
    screen, unlimited = console.width, console.options.update_width(sys.maxsize)
    for block in blocks:
        if not isinstance(block, Splittable):
            yield _cell(block)
        elif console.is_terminal and console.measure(block, options=unlimited).maximum > screen:
            yield from map(_cell, block.parts)
        else:
            yield block.whole


def _console(stream: TextIO | None) -> Console:
    terminal = stream is not None and stream.isatty()
    return Console(file=stream, force_terminal=terminal, width=None if terminal else WIDTH)


def render(blocks: Iterable[Block], stream: TextIO | None) -> str:
    """The blocks as text for `stream`. Off a terminal, a table is as wide as its cells need."""
    console = _console(stream)
    screen = console.width
    lines = []
    for block in _fitting(blocks, console):
        console.width = min(screen, WIDTH + 20)
        if isinstance(block, Table) and block.box is _RULED:
            console.width = screen if console.is_terminal else sys.maxsize
            if console.options.ascii_only:
                block.box = _RULED_ASCII
        with console.capture() as capture:
            console.print(block, soft_wrap=isinstance(block, Text) and bool(block.no_wrap))
        lines += [line.rstrip(" ") + "\n" for line in capture.get().splitlines()]
    return "".join(lines)


def progress_bar(stream: TextIO) -> Progress:
    """A bar with one task, which is drawn only when refreshed and leaves no trace."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        console=_console(stream),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("")
    return bar
