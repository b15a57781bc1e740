"""Bytes to text."""

from pipeline.errors import InputError


def decode(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # The first encoding that fits wins. A larger sample would be judged on its looks, and a UTF-8 file
    # with a few rare symbols looks tidier as cp1252.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=10,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)
