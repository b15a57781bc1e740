"""Every limit of size or nesting. docs/limits.md gives them to users."""

from pipeline.errors import InputError

CONFIG_BYTES = 200_000
CONFIG_VALUES = 100_000  # after YAML aliases are expanded
CONFIG_DEPTH = 20
EXPRESSION_LENGTH = 10_000
EXPRESSION_DEPTH = 100
EXPONENT = 100
TEXT_LENGTH = 10_000  # of one cell that an expression builds
TEXT_BYTES = 2_000_000_000  # of one column that an expression builds
DEGREE = 12
KNOTS = 200
WAVES = 1_000
SURFACE_COLUMNS = 30
NGRAM = 10
BINS = 1_000
CLASSES = 100
FOLDS = 1_000
REPEATS = 100
STEPS = 1_000_000
NUMERIC_TERMS = 20_000
TERMS = 5_000_000
DENSE_CELLS = 1_000_000_000  # 8 GB of numbers
UNPACKED_BYTES = 4_000_000_000
PACKING_RATIO = 500  # real tables pack 3 to 50 times, and a bomb about 1,000 times
INFERENCE_TERMS = 2_000


def refuse_above(limit: int, size: float, what: str, remedy: str) -> None:
    if size > limit:
        raise InputError(f"{what} is {size:,.0f}, above the limit of {limit:,}. {remedy}")


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    refuse_above(
        unpacked_allowance(packed), unpacked, f"{name}: the unpacked size in bytes", "Unpack it yourself."
    )


def unpacked_allowance(packed: int) -> int:
    return min(UNPACKED_BYTES, max(100_000_000, PACKING_RATIO * packed))
