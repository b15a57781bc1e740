"""`features: all`, which stands for what `init` would make of every usable column."""

from dataclasses import replace

from pipeline.config.check import check
from pipeline.config.settings import Config
from pipeline.config.source import Source
from pipeline.data.dataset import labelled
from pipeline.data.names import match_name
from pipeline.errors import InputError, blame, listed
from pipeline.observer import SILENT, Observer
from pipeline.options import as_written
from pipeline.starter.columns import draft_columns
from pipeline.starter.inputs import open_inputs

ALL = "all"


def with_all_features(source: Source, observer: Observer = SILENT) -> Source:
    """The same config with `all` written out. Its other entries keep their places, and so their lines."""
    config = source.config
    features = as_written(config.features)
    made = list(dict.fromkeys(name for step in config.prepare for name in step.makes))
    if ALL not in features or match_name(ALL, made):
        return source
    inputs = open_inputs({**as_written(config.data), "sample_submission": None})
    if match_name(ALL, inputs.train.header):
        return source

    own = [term.reads[0] for term in config.terms if len(term.reads) == 1]
    own += filter(None, [config.validation.group, config.submission.id])
    headings = (match_name(name, inputs.train.header) or name for name in (*own, *made))
    train = labelled(inputs.train, config.data, config.metric.task)
    columns = draft_columns(train, inputs.test, config.data, set(headings))
    # A column that the config's own steps read must keep the type that they expect.
    drafts = [
        draft for draft in columns.drafts if not (draft.steps and match_name(draft.column, config.columns))
    ]
    added = [term for draft in drafts for term, _ in draft.features]
    added += [name for name in made if name not in own]
    for text in (*(f"left out {name}: {why}" for name, why in columns.left_out.items()), *columns.doubts):
        observer.say(ALL, text)
    place = features.index(ALL)
    if not added and len(features) == 1:
        with blame("features", place):
            raise InputError(f"no column could be a feature. {listed(columns.left_out.values(), 3)}")

    written = as_written(config)
    written["features"] = [*features[:place], *added[:1], *features[place + 1 :], *added[1:]]
    written["prepare"] = [*written.get("prepare", []), *(step for draft in drafts for step, _ in draft.steps)]
    written["data"]["types"] = config.data.types | {
        draft.column: draft.kind for draft in drafts if draft.kind
    }
    return replace(source, config=check(written, Config), original=None)
