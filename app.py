"""The live app: `solara run app.py`. Give `App` a scenario, a result or agent types of your own."""

from opinion_abm.live import App

page = App()
