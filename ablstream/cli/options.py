"""Flags made from `Settings`. A flag outranks an ABLSTREAM_* variable, which outranks the file."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin

import click

from ablstream.config import Settings

Command = Callable[..., Any]

_FIELDS = {field.name: field for field in fields(Settings)}
LEARNING = ("state", "tokenizer", "mask", "seed", "memory_mb", "encoder", "keep_snapshots")
KAFKA = tuple(name for name in _FIELDS if name.startswith("kafka_"))
EVERYTHING = tuple(_FIELDS)


def settings_options(*names: str, hidden: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Add these settings as flags, and pass them to the command as `settings`."""

    def decorate(command: Command) -> Command:
        chosen = dict.fromkeys((*names, *hidden))

        @wraps(command)
        def with_settings(**values: Any) -> Any:
            settings = Settings(**{name: values.pop(name) for name in chosen})
            return command(settings=settings, **values)

        for name in reversed(chosen):
            _option(name, name not in names)(with_settings)
        return click.option(
            "--config",
            envvar="ABLSTREAM_CONFIG",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            is_eager=True,
            expose_value=False,
            callback=_read_config,
            help="A TOML file of settings, named as the flags are.",
        )(with_settings)

    return decorate


def count_option(
    *flags: str, default: int, help: str | None = None, most: int | None = None
) -> Callable[[Command], Command]:
    kind = click.IntRange(1, most)
    return click.option(*flags, type=kind, default=default, show_default=True, help=help)


def format_option(*choices: str, help: str | None = None) -> Callable[[Command], Command]:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(
        "--format", "-f", type=kind, default=choices[0], show_default=True, help=help
    )


def require_state(settings: Settings) -> Path:
    if settings.state is None:
        raise click.UsageError("Give the state folder with --state DIR.")
    return Path(settings.state)


def _option(name: str, hidden: bool) -> Callable[[Command], Command]:
    field, flag = _FIELDS[name], name.replace("_", "-")
    kind: Any = field.type
    if get_origin(kind) is Union or NoneType in get_args(kind):
        kind = get_args(kind)[0]
    details: dict[str, Any] = {"type": kind}
    if get_origin(kind) is Literal:
        details = {"type": click.Choice(get_args(kind))}
    elif get_origin(kind) is tuple:
        details = {"multiple": True, "metavar": "SPEC"}
    elif kind is Path:
        details = {"type": click.Path(path_type=Path)}
    return click.option(
        f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}",
        default=field.default,
        envvar=f"ABLSTREAM_{name.upper()}",
        help=field.metadata["help"],
        show_default=bool(field.default),
        hidden=hidden,
        **details,
    )


def _read_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    import tomllib

    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"{path} is not TOML in UTF-8: {error}") from error
    context.default_map = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in _FIELDS:
            raise click.BadParameter(f"{path} has an unknown setting, {key!r}.")
        if isinstance(_FIELDS[name].default, tuple):
            context.default_map[name] = value if isinstance(value, list) else [value]
        elif isinstance(value, list | dict):
            raise click.BadParameter(f"{key!r} in {path} takes a single value.")
        else:
            context.default_map[name] = str(value)  # checked like the flag's text
