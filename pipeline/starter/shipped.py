"""Hand out the configs and data that come with the package."""

from pathlib import Path

from pipeline.errors import InputError, listed, quoted, suggest
from pipeline.files import write_atomically

_PACKAGE = Path(__file__).parent.parent
# A wheel carries these files inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
SCHEMA = Path("configs/schema.json")


def starters() -> list[str]:
    return sorted(path.stem for path in (SHIPPED / "configs").glob("*.yaml"))


def write_starter(name: str, force: bool) -> list[str]:
    """The config, its variants (`titanic-best` for `titanic`), the schema, and what data may be shipped."""
    if name not in starters():
        raise InputError(f"no starter {quoted(name)}. {suggest(name, starters())}")
    configs = [
        Path(f"configs/{other}.yaml") for other in starters() if other == name or other.startswith(f"{name}-")
    ]
    texts = "".join((SHIPPED / config).read_text(encoding="utf-8") for config in configs)
    folders = [
        folder for folder in ("data/raw/titanic", "data/raw/admissions-simulated") if f"{folder}/" in texts
    ]
    data = [file.relative_to(SHIPPED) for folder in folders for file in sorted((SHIPPED / folder).iterdir())]
    contents = {path: (SHIPPED / path).read_bytes() for path in [*configs, SCHEMA, *data]}
    differing = [
        path
        for path, content in contents.items()
        if path.exists() and path != SCHEMA and (path.is_dir() or path.read_bytes() != content)
    ]
    if differing and not force:
        raise InputError(
            f"you have your own {listed(differing)}, so nothing was written. To replace, add --force."
        )
    for path, content in contents.items():
        write_atomically(path, content)
    return [path.as_posix() for path in contents]
