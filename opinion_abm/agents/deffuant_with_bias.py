from typing import Self

from .deffuant import Deffuant
from .traits import Trait

NEAREST = 2e-4  # the paper's 1e-4, on a range twice as wide


class DeffuantWithBias(Deffuant):
    """A Deffuant agent whom an algorithm tends to pair with neighbours who think like it.

    It meets j with a chance in proportion to `w_ij max(|x_j − x_i|, 0.0002)^−γ`.

    References
    ----------
    Sîrbu, Pedreschi, Giannotti and Kertész (2019), Algorithmic bias amplifies opinion
    fragmentation and polarization: a bounded confidence model.
    """

    bias = Trait(0, 50, default=1, span=(0, 2), doc="γ: 0 has no preference for similar opinions.")

    def meet(self, other: Self) -> None:
        total = 0.0
        for candidate, weight in self.ties:
            appeal = weight * max(abs(candidate.opinion - self.opinion), NEAREST) ** -self.bias
            total += appeal
            # Each replaces the pick so far by its share so far, which leaves it its share of all.
            if self.random.random() * total < appeal:
                other = candidate
        super().meet(other)
