"""Files that lie among photos and are not worth an error."""

from pathlib import PurePosixPath

# These hold pictures too, but only the system's previews of the real ones.
SYSTEM_FOLDERS = {"__macosx", "@eadir", ".thumbnails", ".appledouble", ".trashes", "$recycle.bin"}
SYSTEM_FILES = {
    ".ds_store",
    "thumbs.db",
    "desktop.ini",
    ".picasa.ini",
    "picasa.ini",
    ".nomedia",
    "zbthumbnail.info",
}
SIDECARS = {".xmp", ".aae", ".json", ".pp3", ".dop", ".xml"}
VIDEOS = {
    ".mp4",
    ".mov",
    ".m4v",
    ".avi",
    ".mkv",
    ".mts",
    ".m2ts",
    ".3gp",
    ".webm",
    ".mpg",
    ".mpeg",
    ".wmv",
    ".lrv",
    ".mp",
}


def by_name(path: str) -> str:
    """Why the file is skipped unread, or nothing."""
    *folders, name = path.lower().split("/")
    if SYSTEM_FOLDERS.intersection(folders) or name in SYSTEM_FILES or name.startswith("._"):
        return "A system file."
    return "A video's thumbnail." if name.endswith(".thm") else ""


def once_unreadable(path: str) -> str:
    """Why a file that is no photo is skipped quietly, or nothing. Content is tried first."""
    suffix = PurePosixPath(path.lower()).suffix
    return "A sidecar file." if suffix in SIDECARS else "A video." if suffix in VIDEOS else ""
