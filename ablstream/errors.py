"""Failures that a user can act on. Each message names the cause and holds no secret."""

import traceback


class AblstreamError(Exception):
    """The base of every error that is reported without a traceback."""


class SettingsError(AblstreamError):
    """A setting is invalid, or disagrees with the state."""


class InputError(AblstreamError):
    """A file or an argument cannot be read as asked."""


class LineError(InputError):
    """What is wrong with a line. Whoever opened the file adds its name."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


class SourceError(AblstreamError):
    """A source cannot go on without losing or repeating records."""


class StateError(AblstreamError):
    """The state folder is missing, damaged or cannot be written."""


class StateInUseError(StateError):
    """Another process is writing to the state folder."""


class DiskFullError(StateError):
    """The state folder's disk has no room. What was acknowledged is safe."""


class SnapshotError(AblstreamError):
    """A snapshot is damaged or of an unknown format."""


class NoSnapshotError(SnapshotError):
    """The snapshot asked for was never published, or is no longer kept."""


class EditError(AblstreamError):
    """An edit names a class or a phrase that it cannot apply to."""


class ExportError(AblstreamError):
    """A snapshot cannot be written in the format asked for."""


class DaemonError(AblstreamError):
    """A daemon cannot start, cannot be reached or refused a request."""


def describe(error: BaseException) -> str:
    """Where it happened, without the message of an unexpected error: that may quote a user."""
    if isinstance(error, AblstreamError | OSError):
        return str(error)
    return f"{type(error).__name__}, at\n{''.join(traceback.format_tb(error.__traceback__))}"
