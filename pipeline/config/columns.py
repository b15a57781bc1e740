"""Find all of a config's unknown columns at once, before any step runs."""

from collections.abc import Iterator, Sequence

from pipeline.config.settings import Config
from pipeline.data.names import require_name
from pipeline.errors import ConfigPath, Faults, InputError
from pipeline.features.steps.derive import Derive


def check_columns(config: Config, header: Sequence[str]) -> None:
    known = dict.fromkeys([*header, config.data.target])  # to read the target is a fault of its own
    rates = [step for step in config.prepare if step.reads_labels]
    faults = []
    for path, reads, makes in _uses(config):
        for name in reads:
            try:
                if not any(step.could_make(name) for step in rates):
                    require_name(name, known)
            except InputError as fault:
                fault.path = path
                faults.append(fault)
        known |= dict.fromkeys(makes)
    if len(faults) > 1:
        raise Faults(faults)


def _uses(config: Config) -> Iterator[tuple[ConfigPath, list[str], list[str]]]:
    for place, entry in enumerate(config.prepare):
        for step in entry.each():
            within = step.makes if isinstance(step, Derive) else []
            yield ("prepare", place, entry.key, *within), list(dict.fromkeys(step.reads)), step.makes
    for place, term in enumerate(config.features):
        yield ("features", place), list(dict.fromkeys(term.reads)), []
