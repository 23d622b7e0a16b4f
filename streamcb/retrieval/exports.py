"""A version in the formats that other tools read."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamcb.errors import ConfigError
from streamcb.model.arrays import Ids, Vectors
from streamcb.model.basis import Origin
from streamcb.model.order import by_frequency
from streamcb.model.threads import in_threads
from streamcb.retrieval.base import ConceptBase
from streamcb.retrieval.expansion import SPARE, alike
from streamcb.retrieval.ranking import best
from streamcb.storage.store import Where

SYNONYM_WORDS = 50_000  # every pair is compared, so the time grows with the square of this
_ROWS = 4096  # at a time
_SCORES = 16_000_000  # at a time
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_SOLR_SYNTAX = re.compile(r"[\\,=>]|^#")


class _Job(NamedTuple):
    base: ConceptBase
    slots: Ids  # the most frequent word first
    words: list[str]
    k: int
    threshold: float

    @property
    def steps(self) -> list[slice]:
        return [slice(start, start + _ROWS) for start in range(0, len(self.slots), _ROWS)]

    def without_blanks(self, filler: str) -> "_Job":
        """A word that then has another's spelling gives way to it."""
        if not _BLANKS.search("".join(self.words)):
            return self
        taken, kept = set(self.words), {}
        for slot, word in zip(self.slots.tolist(), self.words, strict=True):
            spelled = _BLANKS.sub(filler, word).strip()
            if spelled and (spelled == word or spelled not in taken):
                kept[spelled] = slot
                taken.add(spelled)
        return self._replace(slots=np.array(list(kept.values()), np.int64), words=list(kept))


def export(
    base: ConceptBase,
    format: str,
    output: Where,
    *,
    min_frequency: int | None = None,
    max_words: int | None = None,
    k: int = 5,
    threshold: float = 0.7,
) -> int:
    """Write a file, whole or not at all, and return how many words have an entry in it.

    `k` and `threshold` are for synonyms, which by default take the 50,000 most frequent of the
    words that are used 5 times or more. The other formats by default take every word.
    """
    if format not in FORMATS:
        raise ConfigError(f"there is no format {format!r}; use one of {', '.join(FORMATS)}")
    if format == "synonyms":
        min_frequency = 5 if min_frequency is None else min_frequency
        max_words = max_words or SYNONYM_WORDS
    table = base.table
    slots = table.live()
    slots = slots[table.frequency[slots] >= (min_frequency or 0)]
    slots = slots[by_frequency(table.spell(slots), table.frequency[slots])[:max_words]]
    with _replacing(Path(output)) as file:
        return FORMATS[format](_Job(base, slots, table.spell(slots), k, threshold), file)


@contextmanager
def _replacing(output: Path) -> Iterator[BinaryIO]:
    if output.exists() and not output.is_file():
        raise ConfigError(f"{output} is not an ordinary file; name the file to write")
    path = output.resolve()
    draft = path.with_name(f".streamcb-{os.urandom(8).hex()}")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise ConfigError(f"cannot write {output}: {error.strerror}; check its folder") from None
    try:
        with file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _word2vec(job: _Job, file: BinaryIO, rows: Callable[[Vectors], list[bytes]]) -> int:
    job = job.without_blanks("_")
    file.write(b"%d %d\n" % (len(job.words), job.base.dimensions))

    def lines(step: slice) -> bytes:
        words, vectors = job.words[step], job.base.table.vectors(job.slots[step])
        return b"".join(
            map(b"%b %b\n".__mod__, zip(map(str.encode, words), rows(vectors), strict=True))
        )

    file.writelines(in_threads(lines, job.steps))
    return len(job.words)


def _as_text(vectors: Vectors) -> list[bytes]:
    """Arrow prints the fewest digits that read back as the same float32, and does it fast."""
    numbers = pa.array(vectors.reshape(-1)).cast(pa.string())
    rows = pa.ListArray.from_arrays(np.arange(len(vectors) + 1) * vectors.shape[1], numbers)
    return list(pc.binary_join(rows, " ").cast(pa.binary()).to_pylist())


def _as_binary(vectors: Vectors) -> list[bytes]:
    return [row.tobytes() for row in vectors.astype("<f4", copy=False)]


def _parquet(job: _Job, file: BinaryIO) -> int:
    import pyarrow.parquet as pq

    base, table, manifest = job.base, job.base.table, job.base.manifest
    kinds = {"word": pa.string(), "frequency": pa.int64(), "origin": pa.string()}
    about = {"format": 1, "version": base.version, "lineage": manifest.basis.lineage}
    schema = pa.schema(
        kinds | {"vector": pa.list_(pa.float32(), base.dimensions)},
        {f"streamcb.{key}": str(value) for key, value in about.items()},
    )
    labels = {origin.value: origin.label for origin in Origin}
    # The vectors are most of the file, and neither compress nor repeat.
    with pq.ParquetWriter(
        file, schema, compression="none", use_dictionary=["origin"], write_statistics=list(kinds)
    ) as writer:
        for step in job.steps:
            slots, words, vectors = job.slots[step], job.words[step], table.vectors(job.slots[step])
            origins = [labels[origin] for origin in table.origins[slots].tolist()]
            rows = pa.FixedSizeListArray.from_arrays(vectors.reshape(-1), base.dimensions)
            writer.write_table(
                pa.table([words, table.frequency[slots], origins, rows], schema=schema)
            )
    return len(job.words)


def _synonyms(job: _Job, file: BinaryIO) -> int:
    """One-way rules, as nearness does not carry over from a word's neighbours to theirs."""
    # A compound's vector is made from its parts, so it is near them whatever it means.
    slots = job.slots[job.base.table.origins[job.slots] != Origin.COMPOUND]
    job = job._replace(slots=slots, words=job.base.table.spell(slots)).without_blanks(" ")
    words, vectors, rules = job.words, job.base.table.vectors(job.slots), 0
    heading = f"# streamcb version {job.base.version}: cosine {job.threshold} or more\n"
    file.write(heading.encode())
    step = max(_SCORES // max(len(words), 1), 1)
    buffer = np.empty((min(step, len(words)), len(words)), np.float32)
    for start in range(0, len(words), step):
        block = vectors[start : start + step]
        scores = np.matmul(block, vectors.T, out=buffer[: len(block)])
        np.fill_diagonal(scores[:, start:], -np.inf)
        for row in np.flatnonzero(scores.max(axis=1) >= job.threshold).tolist():
            word, places = words[start + row], best(scores[row], job.k + SPARE)
            ranked = list(
                zip([words[n] for n in places], scores[row, places].tolist(), strict=True)
            )
            if near := alike([word], ranked, job.k, job.threshold):
                terms = [_SOLR_SYNTAX.sub(r"\\\g<0>", w) for w in (word, *(w for w, _ in near))]
                file.write(f"{terms[0]} => {', '.join(terms)}\n".encode())
                rules += 1
    return rules


FORMATS: dict[str, Callable[[_Job, BinaryIO], int]] = {
    "word2vec": lambda job, file: _word2vec(job, file, _as_text),
    "word2vec-binary": lambda job, file: _word2vec(job, file, _as_binary),
    "parquet": _parquet,
    "synonyms": _synonyms,
}
