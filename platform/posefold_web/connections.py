"""Letting go of clients that only hold a connection. uvicorn alone would wait for their requests for ever."""

import asyncio
import time
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from posefold_web.gateway import PATIENCE_S

_MOST_CONNECTIONS = 500
_LAST_REQUEST_S = 3


class Connection(H11Protocol):
    """It is dropped when its client has sent no whole headers, or taken no more of a response, for too long."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._active = time.monotonic()
        self._timer: asyncio.TimerHandle = self.loop.call_later(PATIENCE_S, self._drop_if_idle)
        if len(self.connections) > _MOST_CONNECTIONS:
            idle = (each for each in self.connections if isinstance(each, Connection) and each._awaits_client)
            min(idle, key=lambda each: each._active).transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._active = time.monotonic()
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._active = time.monotonic()
        super().pause_writing()

    def shutdown(self) -> None:
        """A request that goes on is cut, which clients try again. uvicorn would answer it with a 500."""
        super().shutdown()
        self.loop.call_later(_LAST_REQUEST_S, self.transport.abort)

    @property
    def _awaits_client(self) -> bool:
        return not self.transport.is_closing() and (not self.cycle or self.cycle.response_complete)

    def _drop_if_idle(self) -> None:
        is_waiting = self._awaits_client or self.transport.get_write_buffer_size()
        if is_waiting and time.monotonic() - self._active >= PATIENCE_S:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(PATIENCE_S, self._drop_if_idle)
