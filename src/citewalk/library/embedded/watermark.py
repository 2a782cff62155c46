"""How far a derived index has caught up with the store's changes."""

from pathlib import Path


class Watermark:
    """Written after the index's data. Replaying a change is harmless, so a kill loses nothing."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "watermark"

    def read(self) -> int:
        try:
            return int(self._path.read_text(encoding="ascii"))
        except (FileNotFoundError, ValueError):
            return 0

    def write(self, change: int) -> None:
        partial = self._path.with_suffix(".partial")
        partial.write_text(str(change), encoding="ascii")
        partial.replace(self._path)
