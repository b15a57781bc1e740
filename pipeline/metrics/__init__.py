"""The metrics, and the decision that suits each. A module here registers its metrics by being here."""

from importlib import import_module
from pkgutil import iter_modules

from pipeline.metrics.metric import METRICS, Metric, metric_named, metric_names

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["METRICS", "Metric", "metric_named", "metric_names"]
