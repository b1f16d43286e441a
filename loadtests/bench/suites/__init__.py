"""Each module here is a suite of workloads, which it lists as ROWS."""

import importlib
import pkgutil

from ..model import Row


def load_suites() -> dict[str, list[Row]]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return {name: importlib.import_module(f"{__name__}.{name}").ROWS for name in names}
