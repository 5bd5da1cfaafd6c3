from dataclasses import dataclass, field
from pathlib import Path

from portal.config.environment import bad_value, text

_MAX_BYTES = 1024 * 1024
# By suffix: the media type, and what the start of such a file contains.
_KINDS = {
    ".svg": ("image/svg+xml", b"<svg"),
    ".png": ("image/png", b"\x89PNG"),
    ".jpg": ("image/jpeg", b"\xff\xd8\xff"),
    ".jpeg": ("image/jpeg", b"\xff\xd8\xff"),
    ".webp": ("image/webp", b"WEBP"),
    ".gif": ("image/gif", b"GIF8"),
}


@dataclass(frozen=True)
class Logo:
    media_type: str
    content: bytes = field(repr=False)


def site_logo() -> Logo | None:
    if not text("SITE_LOGO"):
        return None
    path = Path(text("SITE_LOGO"))
    if path.suffix.lower() not in _KINDS:
        raise bad_value("SITE_LOGO", f"use a file that ends in {', '.join(_KINDS)}")
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise bad_value("SITE_LOGO", f"it cannot be read: {error.strerror}") from error
    if len(content) > _MAX_BYTES:
        raise bad_value("SITE_LOGO", "use an image of at most 1 MiB")
    media_type, mark = _KINDS[path.suffix.lower()]
    if mark not in content[:8192]:
        raise bad_value("SITE_LOGO", f"it does not hold a {path.suffix} image")
    return Logo(media_type, content)
