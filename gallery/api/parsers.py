from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import IO, Any

import multipart
from django.conf import settings
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from rest_framework import negotiation, parsers
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from gallery import limits

# A larger file waits on the disk, since many requests of many files may come at once.
SPOOL_BYTES = 2**16


@dataclass(frozen=True)
class Upload:
    name: str  # with any folders that the sender gave
    file: IO[bytes]

    def close(self) -> None:
        self.file.close()


class MultipartParser(parsers.BaseParser):
    """Django's own drops a file's folders, rewrites its name, and skips it if that is not UTF-8."""

    media_type = "multipart/form-data"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        data, files = QueryDict(mutable=True), MultiValueDict[str, Upload]()
        room = limits.FORM_BYTES
        boundary = multipart.parse_options_header(media_type or "")[1].get("boundary", "")
        try:
            for part in multipart.MultipartParser(
                stream,
                boundary,
                charset="latin-1",  # which loses no bytes
                part_limit=settings.DATA_UPLOAD_MAX_NUMBER_FIELDS,
                buffer_size=2**18,
                spool_limit=SPOOL_BYTES,
                memory_limit=limits.UPLOAD_FILES * SPOOL_BYTES + limits.FORM_BYTES,
            ):
                if part.filename is None:
                    if (room := room - part.size) < 0:
                        raise ValidationError(
                            {part.name: ["This is too long. If it is a file, give it a name."]}
                        )
                    data.appendlist(part.name, part.raw.decode(errors="replace"))
                elif (
                    part.filename or part.size
                ):  # A form's file field that was left empty has neither.
                    name = (
                        part.filename.encode("latin-1").decode(errors="replace").replace("\\", "/")
                    )
                    files.appendlist(part.name, Upload(name, part.file))
                    if sum(len(each) for _, each in files.lists()) > limits.UPLOAD_FILES:
                        raise ValidationError(
                            {
                                part.name: [
                                    f"Send at most {limits.UPLOAD_FILES} files in one request."
                                ]
                            }
                        )
        except multipart.MultipartError as error:
            raise ParseError(f"The upload is incomplete or malformed: {error}") from error
        return parsers.DataAndFiles(data, files)


class AlwaysJson(negotiation.DefaultContentNegotiation):
    """A request for an image must not be refused because errors would come as JSON."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
