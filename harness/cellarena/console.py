"""Messages and progress, which go to stderr."""

from __future__ import annotations

import textwrap
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from rich.console import Console
from rich.live import Live
from rich.text import Text

# Without markup, names from users' files stay text.
console = Console(stderr=True, markup=False, highlight=False, emoji=False)

WIDTH = 100
"""The most columns that tables and sentences take."""
_TICK_SECONDS = 0.25
_SHOWN_AFTER_SECONDS = 1
_SHORTEST_SILENCE, _LONGEST_SILENCE = 5, 300

Item = TypeVar("Item")


def wrapped(text: str, lead: str = "") -> str:
    """Further lines are indented as far as `lead` is long. Names and paths are not broken."""
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
        break_long_words=False,
    )


def wrapped_lines(text: str) -> str:
    """Each line keeps its indentation."""
    lines = ((line, line.lstrip(" ")) for line in text.split("\n"))
    return "\n".join(wrapped(words, line.removesuffix(words)) for line, words in lines)


def say(message: str) -> None:
    # A log keeps a line for each message.
    console.print(wrapped_lines(message) if console.is_terminal else message, soft_wrap=True)
    _display.last_said = time.monotonic()


@dataclass(eq=False)
class Step:
    title: str
    total: int = 0
    done: int = 0
    news: Callable[[], str] = str
    """Asked for a few words on how far it is, where that is no count."""
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def __str__(self) -> str:
        minutes, seconds = divmod(int(self.seconds), 60)
        count = f"{self.done:,} of {self.total:,}" if self.total > 1 else ""
        elapsed = f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
        return f"{self.title}: {', '.join(filter(None, [count, self.news(), elapsed]))}"


@contextmanager
def step(title: str, total: int = 0, news: Callable[[], str] = str) -> Iterator[Step]:
    """Around work that may take long, in any thread, or as a function's decorator. Quick work shows nothing."""
    current = Step(title, total, news=news)
    _display.add(current)
    try:
        yield current
    finally:
        _display.remove(current)


def counted(items: Collection[Item], current: Step) -> Iterator[Item]:
    """The items, which the step counts as they are dealt with."""
    current.total += len(items)
    for item in items:
        yield item
        current.done += 1


class _Display:
    """A terminal has a line for each step under way, which then goes. A log gets a line whenever it has been silent."""

    def __init__(self) -> None:
        self.last_said = 0.0
        self._steps: list[Step] = []
        self._live: Live | None = None
        self._is_ticking = False
        self._lock = threading.Lock()

    def add(self, current: Step) -> None:
        with self._lock:
            self._steps.append(current)
            if not self._is_ticking:
                self._is_ticking = True
                threading.Thread(target=self._tick, name="progress", daemon=True).start()

    def remove(self, current: Step) -> None:
        with self._lock:
            self._steps.remove(current)
            if self._live and not self._steps:
                self._live.stop()
                self._live = None

    def _tick(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                if not self._steps:
                    self._is_ticking = False
                    return
                shown = [each for each in self._steps if each.seconds >= _SHOWN_AFTER_SECONDS]
                if shown and console.is_interactive:
                    self._draw(shown)
                elif shown:
                    self._log(shown)

    def _draw(self, steps: list[Step]) -> None:
        if not self._live:
            self._live = Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False)
            self._live.start()
        self._live.update(Text("\n".join(map(str, steps)), no_wrap=True, overflow="ellipsis"), refresh=True)

    def _log(self, steps: list[Step]) -> None:
        # The longer the work, the fewer lines.
        longest = steps[0].seconds
        patience = min(max(_SHORTEST_SILENCE, longest / 10), _LONGEST_SILENCE)
        if min(longest, time.monotonic() - self.last_said) >= patience:
            say("; ".join(map(str, steps)))


_display = _Display()
