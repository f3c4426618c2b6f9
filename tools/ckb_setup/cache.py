"""The user cache, where a component is either whole or absent."""

import fcntl
import hashlib
import os
import shutil
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ckb_setup.process import say


def cache_dir() -> Path:
    """The folder that holds all that ckb installs and caches."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("CKB_CACHE_DIR") or caches / "ckb").expanduser().absolute()


@dataclass(frozen=True)
class Component:
    """Something that is installed once, into a folder named after its pins."""

    name: str
    pins: tuple[str, ...]
    fill: Callable[[Path, Path], None]
    """Called with the folder to fill and a scratch folder. The first is moved afterwards."""
    revision: int = 1
    """Raise this when `fill` gives other files for the same pins."""

    @property
    def path(self) -> Path:
        """Where the component is, once installed."""
        digest = hashlib.sha256(repr((self.pins, self.revision)).encode()).hexdigest()
        return cache_dir() / "tools" / f"{self.name}-{digest[:12]}"

    def install(self) -> Path:
        """Install the component unless it is there, and return its folder."""
        if self.path.exists():
            return self.path
        work = cache_dir() / "partial" / self.path.name
        work.parent.mkdir(parents=True, exist_ok=True)
        # The kernel releases the lock however its holder dies.
        with (work.parent / f"{work.name}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"waiting for another process to install {self.name}")
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not self.path.exists():
                self._fill_and_publish(work)
        return self.path

    def _fill_and_publish(self, work: Path) -> None:
        say(f"installing {self.name}")
        started = time.monotonic()
        # The children of a killed installer may still be writing to the folders that it gave them.
        attempt = work / uuid.uuid4().hex[:8]
        staged, scratch = attempt / "staged", attempt / "scratch"
        shutil.rmtree(work, ignore_errors=True)
        try:
            staged.mkdir(parents=True)
            scratch.mkdir()
            self.fill(staged, scratch)
            (staged / ".component").write_text("".join(f"{pin}\n" for pin in self.pins))
            self.path.parent.mkdir(exist_ok=True)
            staged.rename(self.path)
        finally:
            shutil.rmtree(work, ignore_errors=True)
        say(f"installed {self.name} in {time.monotonic() - started:.0f} s")
