"""VOI Studio's library: which information is worth buying.

The public names are listed in `__init__.pyi` and load on first use, so a short command imports only what it runs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
