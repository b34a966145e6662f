import opinion_abm as oa


class Halver(oa.OpinionAgent):
    """Keeps a share of its opinion."""

    keeps = oa.Trait(0, 1)

    def update(self) -> float:
        return self.keeps * self.opinion
