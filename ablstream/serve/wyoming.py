"""Home Assistant's protocol, as an intent recogniser. It has no tokens, so it can only parse."""

import asyncio
import logging
from contextlib import closing, suppress

from wyoming.asr import Transcript
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import Attribution, Describe, Info, IntentModel, IntentProgram
from wyoming.intent import Entity, Intent, NotRecognized, Recognize

from ablstream import limits
from ablstream.errors import AblstreamError, InputError, describe
from ablstream.serve.connections import Limited
from ablstream.serve.listener import Listener
from ablstream.serve.replies import slot_values
from ablstream.serve.service import ParsingService

log = logging.getLogger(__name__)

# Name, attribution, installed, description and version. No languages means any.
_ABOUT = ("ablstream", Attribution("ablstream", ""), True, "Learned intents and slots", None)
_INFO = Info(intent=[IntentProgram(*_ABOUT, models=[IntentModel(*_ABOUT, languages=[])])]).event()


class _Reader(asyncio.StreamReader):
    async def readexactly(self, n: int) -> bytes:
        """On its own, the package reads as much as an event announces."""
        if n > limits.MAX_RECORD_BYTES:
            raise InputError(f"An event is limited to {limits.MAX_RECORD_BYTES:,} bytes.")
        return await super().readexactly(n)


class _Connection(Limited, asyncio.StreamReaderProtocol):
    pass


class WyomingServer:
    """Listens from the moment it is made. It shares HTTP's limits on connections and silence."""

    def __init__(self, service: ParsingService, listen: str) -> None:
        listener = Listener(listen, "--wyoming")
        self._service, self._socket = service, listener.socket
        self.url = f"tcp://{listener.address}"
        log.info("Wyoming is on %s", self.url)
        if not listener.is_loopback:
            may = "parse and feed the stream" if service.engine.settings.learn_parsed else "parse"
            log.warning("Wyoming takes no token: whoever can reach %s can %s.", listen, may)

    async def serve(self) -> None:
        """Until the service stops, and those who have asked are answered."""
        pool = self._service.connections
        server = await asyncio.get_running_loop().create_server(self._connect, sock=self._socket)
        await self._service.until(lambda: False, None)
        server.close()
        while any(isinstance(each, _Connection) for each in pool.open - pool.idle.keys()):
            await asyncio.sleep(0.01)

    def _connect(self) -> _Connection:
        connection: _Connection = _Connection(
            self._service.connections,
            stream_reader=_Reader(limits.MAX_RECORD_BYTES),
            client_connected_cb=lambda reader, writer: self._talk(connection, reader, writer),
        )
        return connection

    async def _talk(
        self, connection: _Connection, reader: _Reader, writer: asyncio.StreamWriter
    ) -> None:
        with closing(writer), suppress(ConnectionError, asyncio.CancelledError):
            try:
                while not self._service.stopping and (event := await _read(reader)):
                    if Describe.is_type(event.type):
                        await async_write_event(_INFO, writer)
                    elif Transcript.is_type(event.type) or Recognize.is_type(event.type):
                        await async_write_event(await self._recognize(event, connection), writer)
            except AblstreamError as error:
                await async_write_event(Error(str(error)).event(), writer)
            except ConnectionError:
                raise
            except Exception as error:
                log.error("Answering Wyoming failed: %s", describe(error))

    async def _recognize(self, event: Event, connection: _Connection) -> Event:
        text, context = event.data.get("text"), event.data.get("context") or {}
        if not (isinstance(text, str) and isinstance(context, dict)):
            raise InputError("The event needs a text, and any context is an object.")
        # Not conversation_id: one person would be a new speaker in each conversation.
        speaker = context.get("satellite_id") or context.get("device_id")
        connection.begin_work()
        try:
            analysis = await self._service.understand("wyoming", text, speaker and str(speaker))
        finally:
            connection.end_work()
        if not (analysis.accepted and analysis.intent and analysis.intent.name):
            return NotRecognized().event()
        # A handler's template takes no period, so city.origin is city_origin.
        slots = slot_values(analysis)
        entities = [Entity(name.replace(".", "_"), value) for name, value, _ in slots]
        return Intent(analysis.intent.name, entities).event()


async def _read(reader: _Reader) -> Event | None:
    """None at the end, or at a line that is too long or is not JSON."""
    try:
        event = await async_read_event(reader)
    except (EOFError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError("That is not a whole Wyoming event.") from None
    if event and not isinstance(event.data, dict):
        raise InputError("An event's data is an object.")
    return event
