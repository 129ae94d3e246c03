"""What each user must have and may see, by the manual's rules, with none of the site's code."""

from dataclasses import dataclass, field

DELETED, HOMELESS, FILE_GONE = "deleted", "homeless", "file gone"


@dataclass(eq=False)
class Album:
    id: int
    owner: str
    trashed: bool = False
    roles: dict = field(default_factory=dict)

    def allows(self, user, need="viewer"):
        role = "owner" if user == self.owner else self.roles.get(user)
        enough = {"viewer": ("viewer", "editor", "owner"), "editor": ("editor", "owner")}
        return not self.trashed and role in enough.get(need, ("owner",))


@dataclass(eq=False)
class Photo:
    id: int
    owner: str
    content: bytes
    stored: bool
    title: str = ""
    tags: set = field(default_factory=set)
    names: set = field(default_factory=set)  # of the files that it has been found in
    labels: set = field(default_factory=set)
    albums: set = field(default_factory=set)
    taken_out_of: set = field(default_factory=set)
    trashed: str = ""
    # The album whose leaving sent it to the trash, and to which restoring returns it.
    last_left: Album | None = None
    # It is in the album for restored photos, until one of its own albums comes back.
    shelter: Album | None = None

    def allows(self, user, need="viewer"):
        shared = need != "owner" and any(album.allows(user, need) for album in self.albums)
        return not self.trashed and (user == self.owner or shared)

    def is_homeless(self):
        return all(album.trashed for album in self.albums)

    def join(self, album):
        self.albums.add(album)
        self.taken_out_of.discard(album)
        self.shelter = None if self.shelter is album else self.shelter

    def leave(self, album):
        if album in self.albums:
            self.albums.remove(album)
            self.taken_out_of.add(album)
            if self.is_homeless():
                self.trashed, self.last_left = HOMELESS, album

    def bring_back(self):
        self.trashed, self.last_left = "", None

    def was_thrown_out_of(self, album):
        return album in self.taken_out_of or self.trashed in {DELETED, HOMELESS}


@dataclass(eq=False)
class File:
    """In its owner's folder."""

    name: str
    picture: int
    keyword: str
    content: bytes = b""
    photo: Photo | None = None
    changed: bool = True  # since the last scan
