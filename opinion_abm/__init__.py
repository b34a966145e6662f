"""Opinion dynamics on Mesa: write an agent once, then ask how likely each outcome is."""

import lazy_loader

# Importing Mesa and numba takes seconds, so the names in __init__.pyi are imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
