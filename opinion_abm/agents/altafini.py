from .degroot import DeGroot


class Altafini(DeGroot):
    """Takes the weighted mean of its allies' opinions and the opposites of its opponents'.

    All at once, `x_i ← Σ_j w_ij x_j`, where the magnitudes of an agent's weights sum to 1. This is
    the paper's model in discrete time. On a strongly connected network with self-loops, two camps
    end at opposite opinions if the signs are balanced, and otherwise all opinions fade to 0.

    References
    ----------
    Altafini (2013), Consensus problems on networks with antagonistic interactions.
    """

    negative_ties = True
