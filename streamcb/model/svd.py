"""The truncated singular value decomposition: equation (2) of Bessho et al."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, eigh, qr
from scipy.sparse import csr_array, vstack

from streamcb.model.sparse import row_block

Matrix = NDArray[np.floating[Any]]

EXACT_UP_TO = 6_000  # on the shorter side; the Gram matrix costs the cube of this
_DOUBLE_UP_TO = 1_000  # a small matrix may be short of rank, which takes precision to see
_BLOCK = 2_048
_DENSE_FROM = 0.02  # of the cells
_STRIP = 32


class Svd(NamedTuple):
    """X ≈ u · diag(s) · vᵀ, with no more components than X has rank."""

    u: Matrix
    s: Matrix
    v: Matrix


def truncated_svd(x: csr_array, rank: int) -> Svd:
    """Deterministic, signs included."""
    if not x.nnz:
        return Svd(np.zeros((x.shape[0], 0)), np.zeros(0), np.zeros((x.shape[1], 0)))
    solve = _exact if min(x.shape) <= EXACT_UP_TO else _randomised
    if x.shape[0] >= x.shape[1]:
        u, s, v = solve(x, rank)
    else:
        v, s, u = solve(x.T.tocsr(), rank)
    signs = np.sign(v[np.abs(v).argmax(axis=0), np.arange(len(s))])
    return Svd(u * signs, s, v * signs)


def _blocks(x: csr_array) -> Iterator[csr_array | Matrix]:
    """The rows some at a time: dense where BLAS is the faster, and then good until the next."""
    dense = np.empty((_BLOCK, x.shape[1]), x.dtype)
    for start in range(0, x.shape[0], _BLOCK):
        block = row_block(x, slice(start, start + _BLOCK))
        thin = block.nnz < _DENSE_FROM * block.shape[0] * block.shape[1]
        yield block if thin else block.toarray(out=dense[: block.shape[0]])


def _leading(gram: Matrix, rank: int) -> tuple[Matrix, Matrix]:
    """The singular values and right vectors of X, from the lower triangle of XᵀX."""
    size = len(gram)
    top = [max(size - rank, 0), size - 1]
    values, vectors = eigh(gram, subset_by_index=top, overwrite_a=True, check_finite=False)
    real = values > values[-1] * (1e-12 if gram.dtype == np.float64 else 1e-6)
    return np.sqrt(values[real][::-1]), np.ascontiguousarray(vectors[:, real][:, ::-1])


def _exact(x: csr_array, rank: int) -> Svd:
    x = x.astype(np.float64 if x.shape[1] <= _DOUBLE_UP_TO else np.float32, copy=False)
    gram = np.zeros((x.shape[1],) * 2, x.dtype, order="F")
    syrk = blas.get_blas_funcs("syrk", (gram,))
    thin = []
    for block in _blocks(x):
        if isinstance(block, np.ndarray):
            gram = syrk(1.0, block.T, beta=1.0, c=gram, lower=True, overwrite_c=True)
        else:
            thin.append(block)
    if thin:
        rows = vstack(thin, "csr")
        gram += (rows.T.tocsr() @ rows).toarray().T
    s, v = _leading(gram, rank)
    # numpy and scipy have a BLAS each, and the threads of one would spin while the other works.
    gemm, scaled = blas.get_blas_funcs("gemm", (gram,)), v / s
    u = [
        gemm(1.0, scaled.T, block.T).T if isinstance(block, np.ndarray) else block @ scaled
        for block in _blocks(x)
    ]
    return Svd(np.vstack(u), s, v)


def _strips(space: Matrix) -> Iterator[Matrix]:
    # A sparse product reads the dense rows in no order, so it is fastest when they fit the cache.
    for start in range(0, space.shape[1], _STRIP):
        yield np.ascontiguousarray(space[:, start : start + _STRIP])


def _randomised(x: csr_array, rank: int, passes: int = 4) -> Svd:
    """Subspace iteration from a fixed random start."""
    width = min(rank + max(rank // 4, 16), x.shape[1])
    space = np.random.default_rng(0).standard_normal((x.shape[1], width), np.float32)
    for _ in range(passes):
        space = np.hstack([x.T @ (x @ strip) for strip in _strips(space)])
        space = qr(space, mode="economic", overwrite_a=True, check_finite=False)[0]
    image = np.hstack([x @ strip for strip in _strips(space)])
    s, turn = _leading(image.T @ image, rank)
    return Svd(image @ turn / s, s, space @ turn)
