"""Endpoints that are made from the engine's calls, and what the others share with them."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import AliasChoices, BaseModel, Field, create_model

from ablstream.grammar.snapshot import Snapshot
from ablstream.serve.bodies import read_body
from ablstream.serve.replies import JSON_LINES, YAML, reply
from ablstream.serve.service import ParsingService, Service
from ablstream.text.erased import Erased


async def _service(request: Request) -> Service:
    return request.app.service


Served = Annotated[Service, Depends(_service)]
Parsing = Annotated[ParsingService, Depends(_service)]  # for the routes that a replica has too

# The parameters that HTTP spells otherwise than Python does.
_FIELDS: dict[str, Any] = {
    "class_id": (str, Field(validation_alias=AliasChoices("class", "class_id", "intent", "id"))),
    "phrases": (list[str], ...),
    "speaker": (str, Field(coerce_numbers_to_str=True)),
    "texts": (str | list[str], Field(validation_alias=AliasChoices("texts", "text"))),
}
_VERSION = {"version": (str, "latest")}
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
        `also` is called first, in the same way, and adds to the answer. A GET that takes a
        `version` reads only that snapshot, and says which it was.
        """
        method, path = endpoint.split()
        taken = inspect.signature(call).parameters
        is_view = method == "GET" and "version" in taken
        model = _parameters(call, fields | (_VERSION if is_view else {}), without=labelled)
        is_json = method == "POST" and not labelled and bool(model.model_fields)

        async def route(request: Request, service: Served) -> Response:
            body = await read_body(request) if is_json or labelled else b""
            address = {**request.query_params, **request.path_params}
            # Whatever its Content-Type says, so that a plain `curl -d` works.
            given = model.model_validate_json(body) if is_json else model.model_validate(address)
            arguments: dict[str, Any] = dict(given) | ({labelled: body} if labelled else {})
            more: dict[str, Any] = {}
            if is_view:
                version = service.find_snapshot(arguments["version"]).version
                arguments["version"] = more["version"] = version
            elif needs_trees:
                await service.require_ready()
            if "report" in taken:
                arguments["report"] = lambda note: more.setdefault("notes", []).append(note)

            def answer() -> dict[str, Any]:
                more.update(also(service.engine, **arguments))
                result = call(service.engine, **arguments)
                return ({key: result} if key else _as_json(service, result)) | more

            return reply(await getattr(service, threads).run(answer))

        described = takes({"application/json": model.model_json_schema()})
        if not is_json:
            described = _in_address(model, path) | (_TAKES_LABELLED if labelled else {})
        about: Any = {"name": call.__name__, "description": inspect.getdoc(call)}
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


def _parameters(call: Any, fields: dict[str, Any], without: str) -> type[BaseModel]:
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
