"""A scrolling panel that draws only the lines in view."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

Line = Callable[[int], Text]  # from the width that it has


class Lines(ScrollView, can_focus=True):
    DEFAULT_CSS = """
    Lines {
        border: round $foreground 30%;
        border-title-color: $foreground;
        border-title-style: bold;
        overflow: hidden auto;
        scrollbar-size-vertical: 1;
    }
    Lines:focus { border: round $primary; }
    """

    def __init__(self, name: str) -> None:
        super().__init__(id=name)
        self.border_title = name.capitalize()
        self._lines: Sequence[Line] = ()

    def show(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self.virtual_size = Size(0, len(lines))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        text = self._lines[index](width) if index < len(self._lines) else Text()
        text.truncate(width, overflow="ellipsis", pad=True)
        return Strip(Text.assemble(text).render(self.app.console)).apply_style(self.rich_style)
