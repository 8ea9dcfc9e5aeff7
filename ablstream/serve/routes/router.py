"""Endpoints that are made from the engine's calls, and what the others share with them."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import AliasChoices, BaseModel, Field, create_model

from ablstream.grammar.snapshot import Snapshot
from ablstream.serve.bodies import read_body
from ablstream.serve.conditional import cached_json
from ablstream.serve.replies import JSON_LINES, YAML, reply
from ablstream.serve.service import ParsingService, Service
from ablstream.text.erased import Erased


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
Parsing = Annotated[ParsingService, Depends(_service)]  # for the routes that a replica has too
Wait = Annotated[
    float,
    Query(
        ge=0,
        description="Seconds to wait for a snapshot other than the one in If-None-Match or, "
        "without that header, other than the present one.",
    ),
]

# The parameters that HTTP spells otherwise than Python does.
_FIELDS: dict[str, Any] = {
    "class_id": (str, Field(validation_alias=AliasChoices("class", "class_id", "intent", "id"))),
    "phrases": (list[str], ...),
    "speaker": (str, Field(coerce_numbers_to_str=True)),
    "texts": (str | list[str], Field(validation_alias=AliasChoices("texts", "text"))),
}
_READING = dict.fromkeys(["text_field", "intent_field", "encoding"], (str | None, None))


class Router(APIRouter):
    def __init__(self, tag: str) -> None:
        super().__init__(tags=[tag], generate_unique_id_function=lambda route: route.name)

    def expose(
        self,
        endpoint: str,
        call: Callable[..., Any],
        threads: Literal["queries", "bulk", "edits", "learning"] = "edits",
        *,
        key: str = "",
        needs_trees: bool = True,
        labelled: str = "",
        also: Callable[..., dict[str, Any]] = lambda *_, **__: {},
        **fields: Any,
    ) -> None:
        """Answer `endpoint`, such as "GET /v1/members", with `call(engine, ...)`, under any `key`.

        Its other parameters come from the query, or a POST's JSON body; `fields` override them as
        pydantic's do. If the body is a file of answers, it is the parameter named by `labelled`.
        `also` is called first, in the same way, and adds to the answer.
        """
        method, path = endpoint.split()
        model = _parameters(call, fields, without=labelled)
        reports = "report" in inspect.signature(call).parameters
        is_json = method == "POST" and not labelled and bool(model.model_fields)

        async def route(request: Request, service: Served) -> Response:
            body = await read_body(request) if is_json or labelled else b""
            query = dict(request.query_params)
            # Whatever its Content-Type says, so that a plain `curl -d` works.
            given = model.model_validate_json(body) if is_json else model.model_validate(query)
            if needs_trees:
                await service.require_ready()

            def answer() -> dict[str, Any]:
                notes: list[str] = []
                arguments = dict(given) | ({labelled: body} if labelled else {})
                arguments |= {"report": notes.append} if reports else {}
                more, result = also(service.engine, **arguments), call(service.engine, **arguments)
                more |= {"notes": notes} if notes else {}
                return ({key: result} if key else _as_json(service, result)) | more

            return reply(await getattr(service, threads).run(answer))

        described = takes({"application/json": model.model_json_schema()})
        if not is_json:
            described = _in_address(model, path) | (_TAKES_LABELLED if labelled else {})
        self._add(method, path, call, route, described)

    def view(self, path: str, call: Callable[..., Any], key: str = "") -> None:
        """Answer GET with `call(engine, version=N, ...)`, which is cached and has an ETag."""
        model = _parameters(call, {"version": (str, "latest")})

        async def route(request: Request, service: Served) -> Response:
            given = dict(model.model_validate({**request.query_params, **request.path_params}))
            info = service.find_snapshot(given.pop("version"))

            def answer() -> dict[str, Any]:
                result = call(service.engine, version=info.version, **given)
                return {"version": info.version} | ({key: result} if key else result)

            return await cached_json(request, service, (f"{path} {given}", info), answer)

        self._add("GET", path, call, route, _in_address(model, path))

    def _add(self, method: str, path: str, call: Any, route: Any, described: Any) -> None:
        about = {"name": call.__name__, "description": inspect.getdoc(call)}
        self.add_api_route(path, route, methods=[method], openapi_extra=described, **about)


def takes(schemas: dict[str, Any]) -> dict[str, Any]:
    """For OpenAPI: a body with one of these media types."""
    content = {media_type: {"schema": schema} for media_type, schema in schemas.items()}
    return {"requestBody": {"required": True, "content": content}}


_ANSWER = {"text": "fly to rome", "intent": "book_flight"}
_TAKES_LABELLED = takes(
    {
        "application/json": {"type": "array", "examples": [[_ANSWER]]},
        JSON_LINES: {"type": "object", "examples": [_ANSWER]},
        "text/csv": {"type": "string", "examples": ["text,intent\nfly to [rome](city),fly"]},
        YAML: {"type": "string", "description": "Rasa's NLU training data."},
    }
)


def _parameters(call: Any, fields: dict[str, Any], without: str = "") -> type[BaseModel]:
    _, *parameters = inspect.signature(call).parameters.values()
    own = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default)
        for each in parameters
        if each.name not in (without, "report", "reading")
    } | (_READING if without else {})
    chosen: dict[str, Any] = {name: (own | _FIELDS | fields)[name] for name in own}
    return create_model(call.__name__, **chosen)


def _in_address(model: type[BaseModel], path: str) -> dict[str, Any]:
    """For OpenAPI: the model's fields as parameters."""
    schema, parameters = model.model_json_schema(), []
    for name, own in schema["properties"].items():
        place = "path" if f"{{{name}}}" in path else "query"
        required = place == "path" or name in schema.get("required", ())
        parameters.append({"name": name, "in": place, "required": required, "schema": own})
    return {"parameters": parameters}


def _as_json(service: Service, result: Any) -> dict[str, Any]:
    if isinstance(result, Snapshot):  # a hold or the gate may keep it back
        is_held = service.engine.held() not in (None, result.version)
        return {"version": result.version} | ({"served": service.served} if is_held else {})
    if isinstance(result, Erased):
        return result.to_dict() | {"version": service.served}
    return {"version": service.served} if result is None else result
