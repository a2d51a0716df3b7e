"""Actuators: the external factors that make the same line, or the same sequence, behave differently.

The stages, each with its thresholds in `parameters`:

1. `groups`, `observations` and `factors` read the input.
2. `differences` takes out the effects of lines and blocks.
3. `trials` searches if the trials are known. Otherwise `rows` does, with `axes`, `states`, `mixture` and `valleys`.
4. `summary` tests what was found against the factors (`matching`) and puts it in words (`naming`).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
