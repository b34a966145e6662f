"""The widget that shows a run. The browser asks for each frame, so steps never outrun drawing."""

from collections.abc import Callable, Sequence
from typing import Any

from traitlets import Bool, Unicode

from ..errors import unknown, whole_number
from . import scenes
from .watch import Watch
from .widget import Widget, as_json

PANELS = ("network", "trajectories", "histogram", "agreement", "beliefs", "topics")
# After this long, a frame is sent whatever the speed asked for.
_SECONDS_A_FRAME = 0.025


class Stage(Widget):
    """Panels on one run, with buttons to play it if it has `controls`."""

    parts = "stage", "charts", "network"
    scene = Unicode("null").tag(sync=True)
    frame = Unicode("null").tag(sync=True)
    controls = Bool(False).tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.watch: Any = None
        self.map: scenes.Map | None = None
        self.selected: int | None = None
        #: Begins the run again, where that is possible.
        self.restart: Callable[[], None] | None = None
        self._shown = 0

    def show(self, watch: Watch, panels: Sequence[str] | None = None, **extras: Any) -> None:
        """Show another run. `extras` are a `caption`, and the step to play `until`."""
        panels = [panels] if isinstance(panels, str) else panels
        for name in set(panels or ()) - {*PANELS}:
            raise unknown("panel", name, PANELS)
        if self.watch is None or not self.watch.ties.nodes.equals(watch.ties.nodes):
            self.selected = None
        self.watch, self._shown = watch, self._shown + 1
        self.map = scenes.Map(watch, self.map) if not panels or "network" in panels else None
        about = {"number": self._shown, "panels": panels or PANELS, "resets": bool(self.restart)}
        with self.hold_sync():
            self.scene = as_json(scenes.scene(watch, self.map) | about | extras)
            self.draw()

    def draw(self) -> None:
        self.frame = as_json(scenes.frame(self.watch, self.selected) | {"scene": self._shown})
        self.forgive()

    def do_advance(self, steps: int) -> None:
        self.watch.advance(whole_number("steps", steps, 1), _SECONDS_A_FRAME)
        self.draw()

    def do_reset(self) -> None:
        if self.restart:
            self.restart()

    def do_select(self, agent: int | None) -> None:
        if agent is not None:
            self.watch.node(agent)
        self.selected = agent
        self.draw()

    def do_opinion(self, agent: int, opinion: float) -> None:
        self.watch.set_opinion(agent, opinion)
        self.draw()

    def do_pin(self, agent: int, is_pinned: bool) -> None:
        self.watch.set_pinned(agent, is_pinned)
        self.draw()
