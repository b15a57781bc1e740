"""The steps of a config's `prepare` list. Every module here is one, and is found by being here."""

from importlib import import_module
from pkgutil import iter_modules

from pipeline.features.steps.step import Step, Training

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["Step", "Training"]
