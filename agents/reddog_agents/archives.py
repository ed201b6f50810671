"""Limits on the files that users bring, checked before anything is unpacked."""

import zipfile
from pathlib import Path
from typing import IO

MB = 2**20
MAX_MODEL_BYTES = 256 * MB
MAX_MEMBERS = 10_000


def check_size(size: int, limit: int, what: str = "the file") -> None:
    if size > limit:
        raise ValueError(f"{what} is {size / MB:,.1f} MB, beyond the limit of {limit // MB} MB")


def check_archive(source: Path | IO[bytes], limit: int) -> None:
    """zipfile never unpacks more than a member declares, so the declared sizes can be trusted."""
    if isinstance(source, Path):
        check_size(source.stat().st_size, limit)
    try:
        with zipfile.ZipFile(source) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise ValueError("the file is damaged, or is not a zip archive") from None
    if len(members) > MAX_MEMBERS:
        raise ValueError(f"the archive has {len(members):,} files; the limit is {MAX_MEMBERS:,}")
    check_size(sum(member.file_size for member in members), limit, "unpacked, the archive")
