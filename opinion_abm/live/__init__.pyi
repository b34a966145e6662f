from .components import App as App
from .components import Player as Player
from .components import ResultView as ResultView
from .components import View as View
from .server import serve as serve
