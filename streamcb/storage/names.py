"""The names of files that say what they are."""

from streamcb.position import Position

MIRROR_LOCK = "mirror.lock"  # it also marks a folder as a mirror, and as ours to clear


def segment_name(after: Position) -> str:
    """For the position that it starts after, so that segments form one chain."""
    return f"segments/{after.ms:015d}-{after.seq:07d}.parquet"


def segment_start(name: str) -> Position | None:
    """None for a file that is not ours."""
    try:
        return Position.parse(name.removeprefix("segments/").removesuffix(".parquet"))
    except ValueError:
        return None
