"""The app's views inside Mesa's own SolaraViz: `solara run examples/solara_viz.py`.

In a notebook, put `page` on the last line of a cell.
"""

from functools import partial

from mesa.visualization import SolaraViz

import opinion_abm as oa
from opinion_abm.live import View

settings = {"agent_type": oa.BoundedConfidence, "network": oa.SmallWorld(200), "rng": 1}
radius = {"type": "SliderFloat", "label": "Radius", "value": 0.25, "min": 0, "max": 1, "step": 0.05}

page = SolaraViz(
    oa.OpinionModel(**settings, radius=radius["value"]),
    components=[
        partial(View, panels=["network"]),
        partial(View, panels=["trajectories", "histogram", "agreement"]),
    ],
    model_params=settings | {"radius": radius},
)
