"""certeq decides, exactly, how much certainty-equivalence play loses in a repeated game."""

import lazy_loader

from certeq.display import LazyDisplay as _LazyDisplay
from certeq.model.showing import register_display as _register_display
from certeq.model.version import VERSION as _VERSION

__version__ = _VERSION

_register_display(_LazyDisplay())

# The stub beside this file lists the public names. Each loads on first use, so that a command starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
