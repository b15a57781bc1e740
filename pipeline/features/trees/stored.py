"""Boosters as plain lists of numbers.

LightGBM trusts the text of a model, and a wrong index in it can end the process. So that text is never
stored: it is written afresh from lists that have been checked.
"""

import hashlib
from collections.abc import Sized
from itertools import pairwise
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from pipeline.features.trees.boosting import Booster, lightgbm
from pipeline.options import State

LARGEST = 1e300  # LightGBM's own stand-in for an infinite threshold
IS_CATEGORICAL = 1  # a bit of `decision_type`; the others say where missing values go

Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Index = Annotated[int, Meta(ge=0, lt=2**31)]
Count = Annotated[int, Meta(ge=0, lt=2**31)]


class Tree(State, frozen=True, omit_defaults=True):
    """Under LightGBM's own names. A child is a split's number, or -1 less a leaf's."""

    leaf_value: list[Number]
    leaf_count: list[Count] = []  # the training rows, by which Shapley values weigh the branches
    internal_count: list[Count] = []
    split_feature: list[Index] = []
    threshold: list[Number] = []  # of a categorical split, the number of its set of levels
    decision_type: list[Annotated[int, Meta(ge=0, lt=12)]] = []
    left_child: list[int] = []
    right_child: list[int] = []
    cat_boundaries: list[Index] = []  # where each set starts in `cat_threshold`
    cat_threshold: list[Annotated[int, Meta(ge=0, lt=2**32)]] = []  # the sets, as bits


class StoredBooster(State, frozen=True):
    columns: int  # of the matrix that it learned from
    trees: list[Tree]  # round after round, one for each output
    sha256: str  # nobody can check so many numbers by eye


def store_booster(booster: Booster) -> StoredBooster:
    text = booster.model.model_to_string(num_iteration=booster.rounds)
    trees = [_parsed(part) for part in text.partition("\nend of trees")[0].split("\nTree=")[1:]]
    return StoredBooster(booster.model.num_feature(), trees, _digest(trees))


def open_booster(stored: StoredBooster, columns: int, outputs: int) -> Booster:
    """Raises ValueError unless the trees are whole, and fit so many columns and outputs."""
    rounds, left_over = divmod(len(stored.trees), outputs)
    if not columns or columns != stored.columns:
        raise ValueError("its trees do not fit its features")
    if not rounds or left_over or not all(_is_whole(tree, columns) for tree in stored.trees):
        raise ValueError("its trees do not fit together")
    if _digest(stored.trees) != stored.sha256:
        raise ValueError("its trees are not those that the run stored")
    lines = [
        "tree",
        "version=v4",
        f"num_class={outputs}",
        f"num_tree_per_iteration={outputs}",
        "label_index=0",
        f"max_feature_idx={columns - 1}",
        "feature_names=" + " ".join(f"x{column}" for column in range(columns)),
        "feature_infos=" + " ".join(["none"] * columns),
        "",
        *(f"Tree={number}\n{_as_text(tree)}\n\n" for number, tree in enumerate(stored.trees)),
        "end of trees\n",
    ]
    return Booster(lightgbm().Booster(model_str="\n".join(lines)), rounds)


def _parsed(text: str) -> Tree:
    written = dict(line.split("=") for line in text.splitlines() if "=" in line)
    fields: dict[str, Any] = {}
    for name in Tree.__struct_fields__:
        words = written.get(name, "").split()
        if name in ("leaf_value", "threshold"):
            fields[name] = [min(max(float(word), -LARGEST), LARGEST) for word in words]
        else:
            fields[name] = [int(word) for word in words]
    return Tree(**fields)


def _as_text(tree: Tree) -> str:
    sizes = f"num_leaves={len(tree.leaf_value)}\nnum_cat={len(tree.cat_boundaries[1:])}\n"
    lists = msgspec.structs.asdict(tree).items()
    return sizes + "\n".join(f"{name}={' '.join(map(repr, values))}" for name, values in lists if values)


def _digest(trees: list[Tree]) -> str:
    return hashlib.sha256("".join(map(_as_text, trees)).encode()).hexdigest()


def _is_whole(tree: Tree, columns: int) -> bool:
    """Whether every index is in range, and every path from the root ends in a leaf."""
    splits, sets = len(tree.leaf_value) - 1, range(len(tree.cat_boundaries) - 1)
    by_split: list[Sized] = [
        tree.split_feature,
        tree.threshold,
        tree.decision_type,
        tree.left_child,
        tree.right_child,
    ]
    if any(len(values) != splits for values in [*by_split, tree.internal_count]):
        return False
    if not splits:
        return len(tree.leaf_count) <= 1 and not tree.cat_boundaries and not tree.cat_threshold
    children = [*enumerate(tree.left_child), *enumerate(tree.right_child)]
    edges = [0, *tree.cat_boundaries[1:]]
    return (
        len(tree.leaf_count) == splits + 1
        and max(tree.split_feature) < columns
        and sorted(child for _, child in children) == [*range(-splits - 1, 0), *range(1, splits)]
        and all(child < 0 or child > parent for parent, child in children)
        and tree.cat_boundaries in ([], edges)
        and all(start < end for start, end in pairwise(edges))
        and edges[-1] == len(tree.cat_threshold)
        and all(
            threshold in sets
            for threshold, kind in zip(tree.threshold, tree.decision_type, strict=True)
            if kind & IS_CATEGORICAL
        )
    )
