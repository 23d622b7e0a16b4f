"""The one seam between streamcb and the place where its files are."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, NamedTuple

import msgspec
import xxhash

from streamcb.errors import ConfigError, Damaged, NotFound

Data = bytes | memoryview
Where = str | os.PathLike[str]


class FileRef(msgspec.Struct, frozen=True):
    """An immutable file. The pattern keeps a name from a remote manifest inside its folder."""

    name: Annotated[str, msgspec.Meta(pattern=r"\A[a-z]+/[0-9a-f]{16,64}\.[a-z]+\Z")]
    size: Annotated[int, msgspec.Meta(ge=0)]
    checksum: str  # XXH3, 64 bits


class Listed(NamedTuple):
    name: str
    size: int
    modified: float


def checksum(*pieces: Data) -> str:
    return checksum_of(pieces)


def checksum_of(pieces: Iterable[Data]) -> str:
    digest = xxhash.xxh3_64()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


class Store(ABC):
    """Named files that appear whole or not at all. An outage raises `Unavailable`."""

    where: str  # for messages; it holds no secret
    remote = True

    @abstractmethod
    def get(self, name: str) -> Data:
        """Raises `NotFound`. What it returns stays valid after the file is deleted."""

    @abstractmethod
    def put(self, name: str, pieces: Sequence[Data], *, replace: bool = False) -> None:
        """Write durably. Without `replace`, raises `Conflict` if the name is taken."""

    @abstractmethod
    def exists(self, name: str) -> bool: ...

    @abstractmethod
    def list(self, folder: str) -> list[Listed]:
        """A folder's files, sorted by name."""

    @abstractmethod
    def delete(self, name: str) -> None:
        """A name that is not there is no error."""

    def sync(self, folder: str) -> None:  # noqa: B027
        """Make sure that the files which can be seen in a folder would outlast a power cut."""

    def add(self, folder: str, suffix: str, pieces: Sequence[Data]) -> FileRef:
        """Write a file under a name of its own."""
        name = f"{folder}/{os.urandom(12).hex()}.{suffix}"
        self.put(name, pieces, replace=True)
        return FileRef(name, sum(map(len, pieces)), checksum(*pieces))

    def fetch(self, ref: FileRef) -> Data:
        """A file that something else refers to, unchecked."""
        try:
            return self.get(ref.name)
        except NotFound:
            raise Damaged(f"{ref.name} is missing from {self.where}") from None

    def load(self, ref: FileRef) -> Data:
        return checked(ref, self.fetch(ref))

    def glance(self, ref: FileRef) -> Data:
        """`load` for a caller that reads little of the file, so it need not stay in memory."""
        return self.load(ref)


def checked(ref: FileRef, data: Data, digest: Callable[[Data], str] = checksum) -> Data:
    if len(data) != ref.size or digest(data) != ref.checksum:
        raise Damaged(f"{ref.name} fails its checksum; run `streamcb verify`")
    return data


def open_store(where: Where) -> Store:
    """A folder or an s3:// URL."""
    text = os.fspath(where)
    if text.startswith("s3://"):
        from streamcb.storage.s3 import S3Store

        return S3Store(text)
    if "://" in text:
        raise ConfigError(f"a store is a folder or an s3:// URL, not {text.partition(':')[0]}://")
    from streamcb.storage.folder import FolderStore

    return FolderStore(text)
