"""Parsing and validating GraphQL documents, each text once."""

from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec
from graphql import (
    DocumentNode,
    FieldNode,
    GraphQLError,
    IntValueNode,
    NamedTypeNode,
    NoSchemaIntrospectionCustomRule,
    OperationType,
    StringValueNode,
    ValidationRule,
    get_named_type,
    get_operation_ast,
    parse,
    specified_rules,
    validate,
)

from ..wire import Json
from .schema import schema_of

# Besides those that start with X, the SDL's invented type names.
_INVENTED = {
    "AccountActivityStatement",
    "AccountActivityStatementCreateOutput",
    "AccountActivityStatementSendOutput",
    "CustomerContact",
    "CustomerContactInput",
    "CustomerPaymentCard",
    "InvoiceGeneratePdfOutput",
    "InvoiceReminderCreateOutput",
    "OutstandingInvoicesStatement",
    "OutstandingInvoicesStatementCreateOutput",
    "OutstandingInvoicesStatementSendOutput",
}
_MUTATIONS_THAT_ONLY_READ = {"invoiceGeneratePdf", "estimateGeneratePdf"}


class Envelope(msgspec.Struct, rename="camel"):
    query: str
    variables: Json | None = None
    operation_name: str | None = None


read_envelope = msgspec.json.Decoder(Envelope, float_hook=Decimal).decode


class _WavesOwnRules(ValidationRule):
    def enter_string_value(self, node: StringValueNode, *_: Any) -> None:
        self._inline("String", node)

    def enter_int_value(self, node: IntValueNode, *_: Any) -> None:
        if str(get_named_type(self.context.get_input_type())) == "ID":
            self._inline("ID", node)

    def enter_named_type(self, node: NamedTypeNode, *_: Any) -> None:
        if node.name.value.startswith("X") or node.name.value in _INVENTED:
            self.report_error(GraphQLError(f"Unknown type '{node.name.value}'.", node))

    def _inline(self, kind: str, node: StringValueNode | IntValueNode) -> None:
        message = f"Inline argument of type {kind} is not allowed. Provide data using GraphQL variables."
        self.report_error(GraphQLError(message, node))


@lru_cache(maxsize=512)
def parsed(query: str) -> DocumentNode:
    return parse(query)


@lru_cache(maxsize=512)
def faults_in(query: str, endpoint: str) -> list[GraphQLError]:
    try:
        document = parsed(query)
    except GraphQLError as error:
        return [error]
    return validate(schema_of(endpoint), document, [*specified_rules, NoSchemaIntrospectionCustomRule, _WavesOwnRules])


def describe(body: bytes) -> tuple[tuple[str, ...], bool, Json]:
    """For the log: the root fields and those under `business`, whether the request writes, and its variables."""
    try:
        envelope = read_envelope(body)
        operation = get_operation_ast(parsed(envelope.query), envelope.operation_name)
    except msgspec.DecodeError, GraphQLError:
        operation = None
    if operation is None:
        return (), False, {}
    roots = [node for node in operation.selection_set.selections if isinstance(node, FieldNode)]
    under = [node.selection_set for node in roots if node.name.value == "business"]
    inner = [node for nodes in under if nodes for node in nodes.selections if isinstance(node, FieldNode)]
    names = tuple(node.name.value for node in roots + inner)
    writes = operation.operation is OperationType.MUTATION and not _MUTATIONS_THAT_ONLY_READ.issuperset(names)
    return names, writes, envelope.variables or {}
