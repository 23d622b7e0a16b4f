"""The one order of words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from streamcb.model.arrays import Ids


def by_frequency(words: list[str], frequency: Ids) -> NDArray[np.int64]:
    """The words' places, the most frequent first. Ties go by spelling, never by arrival."""
    table = pa.table({"frequency": frequency, "word": pa.array(words, pa.large_string())})
    order = pc.sort_indices(table, [("frequency", "descending"), ("word", "ascending")])
    return np.array(order.to_numpy(), np.int64)
