from typing import Self

from .deffuant import ROUNDING, Deffuant
from .traits import Trait


class DeffuantWithRepulsion(Deffuant):
    """A Deffuant agent that also moves away from opinions that are far from its own.

    If `|x_j − x_i| > t`, then `x_i ← x_i − μ (x_j − x_i)`, as far as the end of the range. The
    paper calls the radius u, and keeps it below t; where they overlap, repulsion wins.

    References
    ----------
    Jager and Amblard (2005), Uniformity, bipolarization and pluriformity captured as generic
    stylized behavior with an agent-based simulation model of attitude change.
    """

    tolerance = Trait(0, 2, default=1.2, doc="t: an opinion further off than this repels it.")

    def swayed(self, listener: Self, speaker: Self) -> float:
        gap = speaker.opinion - listener.opinion
        if abs(gap) > listener.tolerance + ROUNDING:
            return max(-1.0, min(1.0, listener.opinion - listener.rate * gap))
        return super().swayed(listener, speaker)
