"""Zip archives, unpacked within the limits."""

import io
import zipfile
from collections.abc import Iterable, Iterator

from pacsim.data.formats.limits import MAX_BYTES, check_bytes
from pacsim.messages import InputError

_READ_BYTES = 4096  # at a time, so that a member that lies about its size cannot fill the memory
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)  # others unpack 4 kB to gigabytes


class Archive:
    def __init__(self, name: str, raw: bytes) -> None:
        self.name, self.file = name, zipfile.ZipFile(io.BytesIO(raw))
        # A later member replaces an earlier one of its name.
        self.members = {member.filename: member for member in self.file.infolist() if not member.is_dir()}

    def check_size(self, names: Iterable[str]) -> None:
        check_bytes(f"{self.name}, unpacked,", sum(self.members[name].file_size for name in names))

    def pieces(self, name: str, most: int = MAX_BYTES) -> Iterator[bytes]:
        member, where = self.members[name], f"{name} in {self.name}"
        check_bytes(where, member.file_size, most)
        if member.compress_type not in _METHODS:
            raise InputError(f"{where} is compressed in a way that pacsim does not read. Unpack it first.")
        with self.file.open(member) as file:
            yield from iter(lambda: file.read(_READ_BYTES), b"")

    def read(self, name: str, most: int = MAX_BYTES) -> bytes:
        content = io.BytesIO()
        content.writelines(self.pieces(name, most))
        return content.getvalue()
