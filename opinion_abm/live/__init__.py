"""The live app, and its views as Solara components. They need the extra ``app``."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
