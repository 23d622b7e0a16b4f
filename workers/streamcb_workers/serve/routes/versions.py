"""Manifests and their files: all that a follower needs."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any

import msgspec
import numpy as np
from fastapi import APIRouter, Path, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response, StreamingResponse

from streamcb.errors import Damaged, NotFound
from streamcb.retrieval.loader import Loader
from streamcb.retrieval.ranking import best
from streamcb.storage.formats import unseal
from streamcb.storage.store import FileRef, Listed
from streamcb.storage.versions import Manifest, Versions
from streamcb_workers.serve.access import READ
from streamcb_workers.serve.context import Site
from streamcb_workers.serve.inputs import Count
from streamcb_workers.serve.replies import Json, answers, tagged

router = APIRouter(tags=["versions"], dependencies=[READ])

_LONGEST_WAIT = 300  # seconds
_CHUNK = 1 << 20
_UNCHANGED: dict[int | str, dict[str, Any]] = {304: {"description": "Nothing newer"}}
Number = Annotated[int, Path(ge=0, lt=10**12)]


class Added(msgspec.Struct):
    version: int
    since: int | None  # the nearest earlier version that is kept
    count: int
    words: list[str]  # the most frequent of them


@router.get("/v1/versions", responses={**answers(list[Manifest]), **_UNCHANGED})
def list_versions(
    request: Request,
    site: Site,
    k: Count = 50,
    before: Annotated[int | None, Query(description="Only versions below this.")] = None,
) -> Response:
    """The manifests that are kept, newest first."""

    def manifests() -> Iterator[bytes]:
        for number, file in reversed(site.versions.listed().items()):
            if before is None or number < before:
                with suppress(NotFound, Damaged):
                    yield _remembered(site.versions, file, number)

    return tagged(request, b"[%b]" % b",".join(islice(manifests(), k)))


@router.get("/v1/versions/latest", responses={**answers(Manifest), **_UNCHANGED})
async def latest_version(
    request: Request,
    site: Site,
    after: Annotated[int | None, Query(description="304 unless a later version is out.")] = None,
    wait: Annotated[float, Query(ge=0, le=_LONGEST_WAIT, description="Seconds to wait.")] = 0,
) -> Response:
    """The manifest of the version that this server answers from, byte for byte as stored."""

    def is_newer() -> bool:
        return site.current is not None and site.current.version > (after or 0)

    newer = await site.changes.until(is_newer, wait)
    if (base := site.current) is None:
        if after is not None and wait and site.no_base().fault.code == "no_version":
            return Response(status_code=304)
        raise site.no_base(status_if_empty=404)
    manifest = base.manifest
    stored = await run_in_threadpool(_remembered, site.versions, manifest.site, manifest.version)
    return tagged(request, stored, unchanged=not newer)


@router.get("/v1/versions/{version}", responses={**answers(Manifest), **_UNCHANGED})
def get_version(request: Request, site: Site, version: Number) -> Response:
    """One manifest, byte for byte as stored."""
    return tagged(request, _stored(site.versions, version))


@router.get("/v1/versions/{version}/added", responses=answers(Added))
def added_words(site: Site, version: Number, k: Count = 50) -> Json:
    """The words that a version has, and the one kept before it lacks."""
    manifest = msgspec.json.decode(_stored(site.versions, version), type=Manifest)
    since = max((number for number in site.versions.numbers() if number < version), default=None)
    loader = Loader(site.settings.shared.data)
    before = None if since is None else loader.load(since).table
    table = loader.base_of(manifest).table
    slots = table.live()
    if before is not None:
        slots = slots[before.find(table.spell(slots)) < 0]
    commonest = slots[best(table.frequency[slots].astype(np.float64), k)]
    return Json(Added(version, since, len(slots), table.spell(commonest)))


@router.get(
    "/v1/files/{folder}/{name}",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def get_file(site: Site, folder: str, name: str) -> Response:
    """A file in `layers/` or `bases/` that a manifest names. It never changes."""
    try:
        wanted = {"name": f"{folder}/{name}", "size": 0, "checksum": ""}
        if folder not in ("layers", "bases"):  # the others hold the posts' text
            raise NotFound
        data = memoryview(site.store.get(msgspec.convert(wanted, FileRef).name))
    except (msgspec.ValidationError, NotFound):
        raise NotFound("there is no such file; read the newest manifest for the names") from None
    return StreamingResponse(
        (bytes(data[start : start + _CHUNK]) for start in range(0, len(data), _CHUNK)),
        media_type="application/octet-stream",
        headers={"Content-Length": str(len(data)), "Cache-Control": "private, immutable"},
    )


def _stored(versions: Versions, number: int) -> bytes:
    try:
        data = bytes(versions.store.get(versions.name(number)))
    except NotFound:
        raise NotFound(
            f"version {number} is not kept; `streamcb versions` lists those that are, "
            "and `streamcb pin` keeps one from being cleared away"
        ) from None
    unseal(data, Manifest, versions.name(number))
    return data


@lru_cache(256)
def _remembered(versions: Versions, which: str | Listed, number: int) -> bytes:
    """The site or the file is in the key, since a new store in one place uses the numbers again."""
    return _stored(versions, number)
