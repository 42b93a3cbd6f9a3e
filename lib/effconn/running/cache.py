"""Finished targets on disk, filed under a fingerprint of everything that could change them."""

import pickle
import zlib
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numba
import numpy as np
import scipy

import effconn
from effconn.running.fingerprint import fingerprint
from effconn.writing import write_files

LIBRARY = Path(effconn.__file__).parent


class Cache:
    """One job's results. Each file is a pickle of {target: result}, in zlib's format for its checksum."""

    def __init__(self, folder: str | PathLike[str], job: object) -> None:
        if not isinstance(folder, str | PathLike) or not str(folder):
            raise ValueError(f"cache must be the path of a folder, not {folder!r}.")
        code = [path.read_bytes() for path in sorted(LIBRARY.rglob("*.py"))]
        versions = [module.__version__ for module in (effconn, np, scipy, numba)]
        try:
            self.folder = Path(folder).expanduser() / fingerprint((job, code, versions))
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except (TypeError, pickle.PicklingError) as error:
            raise ValueError("cache needs an estimator that can be pickled. Leave cache out.") from error
        except OSError as error:
            raise ValueError(f"Cannot use {folder} as the cache: {error.strerror}. Name a folder.") from error

    def load(self) -> dict[int, Any]:
        """The result of each target whose file is there and whole."""
        results: dict[int, Any] = {}
        for path in self.folder.glob("*.pickle"):
            with suppress(zlib.error):
                results |= pickle.loads(zlib.decompress(path.read_bytes()))
        return results

    def save(self, target: int, result: object) -> None:
        content = zlib.compress(pickle.dumps({target: result}), level=0)
        try:
            write_files({self.folder / f"{target}.pickle": content})
        except OSError as error:
            raise OSError(
                error.errno,
                f"Cannot write to the cache in {self.folder}: {error.strerror}. Mend that and run again to "
                "resume, name another folder, or leave the cache out.",
            ) from error
