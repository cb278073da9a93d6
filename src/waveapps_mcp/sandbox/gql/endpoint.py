"""The two endpoints. As at Wave, the document and its variables are checked before the session."""

from collections.abc import Iterable
from functools import partial

import msgspec
from graphql import GraphQLError, OperationType, get_operation_ast, get_variable_values
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..errors import Refused
from ..wire import Json, json_response
from ..world import World
from . import accounts, customers, emails, estimates, money_transactions, queries, tags, transactions
from .documents import faults_in, parsed, read_envelope
from .execution import Execution, FieldError, error_entry
from .inputs import Mutations
from .schema import schema_of

_MUTATIONS: Mutations = {
    **accounts.MUTATIONS,
    **customers.MUTATIONS,
    **emails.MUTATIONS,
    **estimates.MUTATIONS,
    **money_transactions.MUTATIONS,
    **tags.MUTATIONS,
    **transactions.MUTATIONS,
}
_DENIALS = {
    "UNAUTHENTICATED": "Invalid request, authentication expired.",
    "FORBIDDEN": "API Application not approved for access.",
}


async def _answer(endpoint: str, request: Request) -> Response:
    try:
        envelope = read_envelope(await request.body())
    except msgspec.DecodeError as error:
        return _rejection([GraphQLError(str(error))], "BAD_REQUEST", 400)
    invalid_status = 400 if endpoint == "internal" else 200
    if errors := faults_in(envelope.query, endpoint):
        return _rejection(errors, "GRAPHQL_VALIDATION_FAILED", invalid_status)
    schema, document = schema_of(endpoint), parsed(envelope.query)
    operation = get_operation_ast(document, envelope.operation_name)
    if operation is None or operation.operation is OperationType.SUBSCRIPTION:
        return _rejection([GraphQLError("Invalid query.")], "GRAPHQL_VALIDATION_FAILED", invalid_status)
    variables = get_variable_values(schema, operation.variable_definitions or (), envelope.variables or {})
    if isinstance(variables, list):
        return _rejection(variables, "VARIABLE_VALUE", 400)

    world: World = request.scope["world"]
    signed_in = world.sessions.of(request.headers.get("authorization"))
    denial, refusal = request.scope.get("deny") if signed_in else "UNAUTHENTICATED", request.scope.get("refuse")
    root: Json
    if denial or (refusal and operation.operation is OperationType.QUERY):
        failure = FieldError(_DENIALS[denial] if denial else str(refusal), denial or "INTERNAL_SERVER_ERROR")
        root = dict.fromkeys([*queries.root(world), *_MUTATIONS], partial(_raise, failure))
    elif operation.operation is OperationType.QUERY:
        root = queries.root(world)
    else:
        root = {name: partial(_mutate, name, world, refusal) for name in _MUTATIONS}
    try:
        return json_response(Execution(schema, document, variables).run(operation, root))
    except GraphQLError as error:  # A null variable where an argument needs a value.
        return _rejection([error], "VARIABLE_VALUE", 400)


def _rejection(errors: Iterable[GraphQLError], code: str, status: int) -> Response:
    entries = [{**error.formatted, **error_entry(FieldError(error.message, code))} for error in errors]
    return json_response({"errors": entries}, status)


def _raise(error: Exception, **arguments: object) -> None:
    raise error


class _Payload(dict[str, object]):
    """A mutation's answer, in which whatever it did not produce is null."""

    def get(self, key: str, default: object = None) -> object:
        return super().get(key, default if key == "__typename" else None)


def _mutate(name: str, world: World, forced_refusal: str | None, input: Json) -> Json:
    try:
        if forced_refusal:
            raise Refused(forced_refusal)
        return _Payload(didSucceed=True, **_MUTATIONS[name](world, input))
    except Refused as refusal:
        if name == "convertEstimateToInvoice":  # Its payload cannot hold a refusal: `invoiceId` is never null.
            raise FieldError(refusal.message, "INVALID") from None
        if name in transactions.MUTATIONS:
            return _Payload(didSucceed=False, inputErrors=transactions.buried(refusal))
        error = {"code": "INVALID", "path": ["input", *refusal.path], "message": refusal.message}
        return _Payload(didSucceed=False, inputErrors=[error])


ROUTES = [Route(f"/graphql/{name}", partial(_answer, name), methods=["POST"]) for name in ("internal", "public")]
