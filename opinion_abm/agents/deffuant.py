from typing import Self

from .base import OpinionAgent
from .traits import Trait

ROUNDING = 1e-12  # so that answers exactly a threshold apart are never within it, or beyond it


class Deffuant(OpinionAgent):
    """Meets a neighbour and, if their opinions are close, each moves towards the other.

    In random turns, if `|x_j − x_i| < d`, then `x_i ← x_i + μ (x_j − x_i)`, and likewise for j,
    each by its own d and μ. Both move, so a tie's direction says only who can start a meeting.
    The paper's opinions run from 0 to 1; on −1 to 1, double its d.

    References
    ----------
    Deffuant, Neau, Amblard and Weisbuch (2000), Mixing beliefs among interacting agents.
    """

    radius = Trait(0, 2, default=0.4, doc="d: an opinion must be closer than this to attract it.")
    rate = Trait(0, 1, default=0.5, span=(0, 0.5), doc="μ: the share of the gap that it moves.")
    random_turns = True

    def meet(self, other: Self) -> None:
        self.opinion, other.opinion = self.swayed(self, other), self.swayed(other, self)

    def swayed(self, listener: Self, speaker: Self) -> float:
        """Return the opinion of one side of its meeting, once that has heard the other."""
        gap = speaker.opinion - listener.opinion
        if abs(gap) < listener.radius - ROUNDING:
            return listener.opinion + listener.rate * gap
        return listener.opinion
