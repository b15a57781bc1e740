"""The model's options: the config's `model` section and, but for `kind`, the keys of `LogisticRegression`."""

from typing import Annotated, Literal

from msgspec import Meta

from pipeline import limits
from pipeline.errors import InputError
from pipeline.model.descent import Start
from pipeline.model.scaling import ScaleKind
from pipeline.options import Options, Seed, doc

Strength = Annotated[float, Meta(ge=0, le=1e12)]


class Settings(Options, frozen=True):
    """The model, and how it is fitted."""

    kind: Annotated[
        Literal["linear", "trees"], doc("`trees` runs LightGBM, which of the keys below reads only `seed`.")
    ] = "linear"
    bias: Annotated[bool, doc("Learn a bias (intercept).")] = True
    scale: Annotated[ScaleKind, doc("How numeric terms are scaled. Penalties act on the scaled weights.")] = (
        "standard"
    )
    l2: Annotated[
        Strength | Literal["auto"],
        doc("Adds l2 / (2 rows) times the sum of squared weights; `auto` sets one for each term."),
    ] = 1.0
    l1: Annotated[
        Strength, doc("Adds l1 / rows times the sum of absolute weights. For that alone, set l2 to 0.")
    ] = 0.0
    solver: Annotated[
        Literal["auto", "newton", "lbfgs", "gradient_descent"],
        doc("All but gradient descent go on to the optimum."),
    ] = "auto"
    tolerance: Annotated[
        Annotated[float, Meta(gt=0, lt=1)] | None,
        doc("Stop when this part of the loss is left to gain. By default, 1e-8 or less."),
    ] = None
    steps: Annotated[int, Meta(ge=0, le=limits.STEPS), doc("Steps of gradient descent.")] = 1000
    learning_rate: Annotated[
        float, Meta(gt=0, le=1e12), doc("Gradient descent's rate; halved if a step would raise the loss.")
    ] = 0.1
    init: Annotated[Start, doc("Gradient descent's start: 0, uniform on [0, 1) or standard normal.")] = (
        "zeros"
    )
    seed: Annotated[Seed, doc("Random seed for that start, or for the trees.")] = 0

    def __post_init__(self) -> None:
        if self.l1 and self.solver in ("lbfgs", "gradient_descent"):
            raise InputError(f"{self.solver} cannot reach the exact zeros of l1. Set solver: auto.")

    @property
    def penalised(self) -> bool:
        return self.l2 != 0 or self.l1 != 0

    @property
    def ignored(self) -> tuple[str, ...]:
        """The keys that the chosen kind and solver do not read."""
        if self.kind == "trees":
            return tuple(key for key in self.__struct_fields__ if key not in ("kind", "seed"))
        return (
            ("tolerance",)
            if self.solver == "gradient_descent"
            else ("steps", "learning_rate", "init", "seed")
        )
