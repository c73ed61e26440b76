"""Carrying requests from the web server's event loop to Django's threads, and their responses back.

Django's own ASGI handler stores a whole body before any middleware sees the headers, starts a thread for each request,
and reads a streamed file into memory. Here the headers go first, and no thread ever waits for a client.
"""

import asyncio
import io
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse
from django.http.request import split_domain_port

from posefold_web.bodies import IN_MEMORY_BYTES, Continue, has_body
from posefold_web.data_folder import check_space
from posefold_web.errors import Stalled, TooLarge, answer_to

PATIENCE_S = 60  # with a client that sends nothing, or takes nothing
_THREADS = 8
_BLOCK_BYTES = 2**18
# Some clients read no answer until they have sent their body, so this much of a refused one is let by.
_MOST_DISCARDED_BYTES = 16 * 2**20

type Message = dict[str, Any]
type Receive = Callable[[], Awaitable[Message]]
type Send = Callable[[Any], Awaitable[None]]


class Gateway(ASGIHandler):
    chunk_size = _BLOCK_BYTES

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self._threads = ThreadPoolExecutor(_THREADS, "request")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        with suppress(RequestAborted):  # the client has gone
            await self._serve(scope, receive, send)

    async def _serve(self, scope: Message, receive: Receive, send: Send) -> None:
        request = _request(scope, io.BytesIO())
        request.META[Continue.WANTED] = has_body(request)
        response = await self._in_thread(self._respond, request)
        if isinstance(response, Continue):
            with SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
                try:
                    length = await self._store(receive, body, response.most_bytes)
                except (TooLarge, Stalled, OSError) as error:
                    response = response.withdrawn_for(await self._in_thread(answer_to, request, error))
                else:
                    request = _request(scope, body)
                    request.META["CONTENT_LENGTH"] = str(length)  # a chunked body had none
                    return await self._send(await self._in_thread(self._respond, request), receive, send)
        if has_body(request):
            response["Connection"] = "close"
            if response.has_header("Content-Length"):  # by which the client knows that it has all of the answer
                send = _lingering(send, receive)
        await self._send(response, receive, send)

    def _respond(self, request: ASGIRequest) -> HttpResponseBase:
        signals.request_started.send(sender=type(self), scope=request.scope)
        response = self.get_response(request)
        for cookie in response.cookies.values():
            cookie["secure"] = request.is_secure()
        return response

    async def _store(self, receive: Receive, body: IO[bytes], most_bytes: int) -> int:
        """Returns the body's length."""

        def spill(block: bytes) -> None:
            check_space(len(block))
            body.write(block)

        length = 0
        async for block in _blocks_received(receive):
            length += len(block)
            if length > most_bytes:
                raise TooLarge(most_bytes)
            if length > IN_MEMORY_BYTES:
                await self._in_thread(spill, block)
            else:
                body.write(block)
        body.seek(0)
        return length

    async def _send(self, response: HttpResponseBase, receive: Receive, send: Send) -> None:
        if isinstance(response, FileResponse):
            response.block_size = _BLOCK_BYTES
        if isinstance(response, StreamingHttpResponse):
            response.streaming_content = self._blocks_to_send(iter(response), receive)
        try:
            await self.send_response(response, send)
        finally:
            await self._in_thread(response.close)

    async def _blocks_to_send(self, blocks: Iterator[bytes], receive: Receive) -> AsyncIterator[bytes]:
        """Each is read when the client has taken the last, and none once it has gone."""
        gone = asyncio.create_task(_until_disconnected(receive))
        try:
            while (block := await self._in_thread(next, blocks, None)) is not None:
                if gone.done():
                    raise RequestAborted
                yield block
        finally:
            gone.cancel()

    def _in_thread[Result](self, function: Callable[..., Result], *arguments: Any) -> Awaitable[Result]:
        return asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)


def _request(scope: Message, body: IO[bytes]) -> ASGIRequest:
    """Behind a proxy it came by HTTPS, unless it is from a browser on the server's own machine."""
    request = ASGIRequest(dict(scope), body)
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    is_local = not forwarded and split_domain_port(request.headers.get("Host", ""))[0] in settings.LOCAL_HOSTS
    if settings.HTTPS_PROXY and not is_local:
        request.scope["scheme"] = "https"  # type: ignore[index]
    if forwarded and settings.HTTPS_PROXY in ("*", request.META.get("REMOTE_ADDR")):
        request.META["REMOTE_ADDR"] = re.sub(r"^\[(.*)\].*|^([^:]*):\d+$", r"\1\2", forwarded)  # without any port
    return request


async def _blocks_received(receive: Receive) -> AsyncIterator[bytes]:
    message: Message = {"more_body": True}
    while message.get("more_body"):
        try:
            message = await asyncio.wait_for(receive(), PATIENCE_S)
        except TimeoutError as error:
            raise Stalled(PATIENCE_S) from error
        if message["type"] == "http.disconnect":
            raise RequestAborted
        yield message["body"]


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _lingering(send: Send, receive: Receive) -> Send:
    """For the answer to a request whose body is unread. Closing at once would reset the connection, and lose it."""

    async def send_and_linger(message: Message) -> None:
        if message["type"] == "http.response.start" or message.get("more_body"):
            return await send(message)
        await send(message | {"more_body": True})
        discarded = 0
        with suppress(RequestAborted, Stalled):
            async for block in _blocks_received(receive):
                if (discarded := discarded + len(block)) > _MOST_DISCARDED_BYTES:
                    break
        await send({"type": "http.response.body"})

    return send_and_linger
