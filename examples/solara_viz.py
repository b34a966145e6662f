"""The app's views inside Mesa's own SolaraViz: `solara run examples/solara_viz.py`.

In a notebook, put `page` on the last line of a cell.
"""

from functools import partial

from mesa.visualization import Slider, SolaraViz

import opinion_abm as oa
from opinion_abm.live import View


class Town(oa.OpinionModel):
    """SolaraViz builds a model from numbers and words alone, so the rest is fixed here."""

    def __init__(self, radius=0.25):
        network = oa.SmallWorld(200)
        super().__init__(oa.BoundedConfidence, network, radius=radius, rng=1, engine="python")


page = SolaraViz(
    Town(),
    components=[
        partial(View, panels=["network"]),
        partial(View, panels=["trajectories", "histogram", "agreement"]),
    ],
    model_params={"radius": Slider("Radius", value=0.25, min=0, max=1, step=0.05)},
)
