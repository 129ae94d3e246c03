"""Runs Django on a few threads, none of which ever waits for a client.

The event loop takes in a request's body and hands out a reply's pieces, however slowly they move.
Django's own ASGI handler would store any stranger's body before looking at the request, open a
database connection for each request, and hold a streamed zip in memory.
"""

import asyncio
import io
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

from asgiref.wsgi import WsgiToAsgiInstance
from django.core.handlers.wsgi import WSGIHandler

T = TypeVar("T")
Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# The most that a waiting client holds in memory, of its request or of its reply.
PIECE_BYTES = 2**19
SILENCE_SECONDS = 300


class BodyWanted(BaseException):
    """Not an `Exception`, so that it passes through Django's handlers."""


class Body:
    """A request's body, as Django reads it."""

    def __init__(self, length: int) -> None:
        self.length = length
        self.arrived = not length
        self.file = SpooledTemporaryFile(PIECE_BYTES)  # noqa: SIM115
        self.failure: OSError | None = None

    async def take_in(self, receive: Receive) -> None:
        """A full disk is raised later, in Django, which knows how to say so."""
        while not self.arrived:
            async with asyncio.timeout(SILENCE_SECONDS):
                message = await receive()
            if message["type"] != "http.request":
                raise ConnectionAbortedError
            try:
                self.file.write(message["body"])
                if not message["more_body"]:
                    self.file.seek(0)
            except OSError as error:
                self.failure = error
            self.arrived = bool(self.failure) or not message["more_body"]

    def read(self, size: int = -1) -> bytes:
        return self._next(self.file.read, size)

    def readline(self, size: int = -1) -> bytes:
        return self._next(self.file.readline, size)

    def close(self) -> None:
        with suppress(OSError):
            self.file.close()

    def _next(self, read: Callable[[int], bytes], size: int) -> bytes:
        if not self.arrived:
            raise BodyWanted
        if self.failure:
            raise self.failure
        data = b"" if self.file.closed else read(size)
        if data and self.file.tell() >= self.length:
            self.close()  # The disk is needed for the photos themselves.
        return data


class Reply:
    """Each method runs on whichever thread is free, so a stream must keep no cursor open."""

    def __init__(self, django: WSGIHandler, scope: Message, body: Body) -> None:
        wsgi: Any = WsgiToAsgiInstance(django, 0)  # type: ignore[no-untyped-call]
        wsgi.scope = scope
        self.response = django(wsgi.build_environ(scope, body), self._start)
        self.chunks: Iterator[bytes] = iter(() if scope["method"] == "HEAD" else self.response)
        self.first = self.next_piece()

    def next_piece(self) -> Message:
        piece = io.BytesIO()
        for chunk in self.chunks:
            if piece.write(chunk) and piece.tell() >= PIECE_BYTES:
                return {"type": "http.response.body", "body": piece.getvalue(), "more_body": True}
        self.response.close()
        return {"type": "http.response.body", "body": piece.getvalue(), "more_body": False}

    def _start(self, status: str, headers: list[tuple[str, str]], *_: object) -> Any:
        self.start = {
            "type": "http.response.start",
            "status": int(status[:3]),
            "headers": [(name.encode(), text.strip().encode("latin-1")) for name, text in headers],
        }


class Buffering:
    def __init__(self, django: WSGIHandler, threads: int) -> None:
        self.django = django
        self.pool = ThreadPoolExecutor(threads, "request")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        # To Django, X_Forwarded_For would be the proxy's X-Forwarded-For.
        scope["headers"] = [header for header in scope["headers"] if b"_" not in header[0]]
        length = int(dict(scope["headers"]).get(b"content-length", 0))
        with closing(Body(length)) as body, suppress(ConnectionAbortedError, TimeoutError):
            await self._send(await self._ask(scope, body, receive), receive, send)

    async def _ask(self, scope: Message, body: Body, receive: Receive) -> Reply:
        """A large body is taken in only once Django has let the request in and reached for it."""
        if body.length > PIECE_BYTES:
            with suppress(BodyWanted):
                return await self._on_thread(Reply, self.django, scope, body)
        await body.take_in(receive)
        return await self._on_thread(Reply, self.django, scope, body)

    async def _send(self, reply: Reply, receive: Receive, send: Send) -> None:
        await send(reply.start)
        await send(piece := reply.first)
        if piece["more_body"]:
            gone = asyncio.create_task(_disconnection(receive))
            try:
                while piece["more_body"] and not gone.done():
                    await send(piece := await self._on_thread(reply.next_piece))
            finally:
                gone.cancel()
                if piece["more_body"]:
                    self.pool.submit(reply.response.close)

    def _on_thread(self, work: Callable[..., T], *arguments: object) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(self.pool, work, *arguments)


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
