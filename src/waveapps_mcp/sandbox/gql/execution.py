"""Runs a validated document over plain dicts.

graphql-core's executor takes a third of a second for a page of transactions, which would swamp any measurement of a
client. This one works a selection out once a request instead of once a row. A value in a dict is either the answer,
already in its wire form, or a function of the field's arguments.
"""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLIncludeDirective,
    GraphQLSchema,
    GraphQLSkipDirective,
    OperationDefinitionNode,
    SelectionNode,
    get_argument_values,
    get_directive_values,
    get_named_type,
    is_abstract_type,
)
from graphql.execution.values import VariableValues

from ..errors import NotFound
from ..wire import Json


class FieldError(Exception):
    """Makes a field null and adds an entry to `errors`."""

    def __init__(self, message: str, code: str, **extensions: object) -> None:
        super().__init__(message)
        self.extensions = {"code": code, **extensions}


def error_entry(error: FieldError, path: list[str] | None = None) -> Json:
    entry = {"message": str(error), "extensions": {**error.extensions, "id": str(uuid.uuid4())}}
    return {**entry, "path": path} if path else entry


@dataclass(slots=True)
class _Step:
    key: str
    name: str
    arguments: Json
    path: list[str]
    on_type: str | None  # Set under an interface, for a fragment on one of its types.
    type_name: str
    steps: list[_Step] | None


class Execution:
    def __init__(self, schema: GraphQLSchema, document: DocumentNode, variables: VariableValues) -> None:
        self._schema, self._variables = schema, variables
        self._fragments = {n.name.value: n for n in document.definitions if isinstance(n, FragmentDefinitionNode)}
        self._errors: list[Json] = []

    def run(self, operation: OperationDefinitionNode, root: Json) -> Json:
        parent = self._schema.get_root_type(operation.operation)
        data = self._select(root, self._plan(parent, operation.selection_set.selections, []))
        return {"errors": self._errors, "data": data} if self._errors else {"data": data}

    def _plan(self, parent: Any, selections: Iterable[SelectionNode], path: list[str]) -> list[_Step]:
        groups: dict[tuple[str, Any], list[FieldNode]] = {}
        for owner, node in self._fields(parent, selections):
            groups.setdefault(((node.alias or node.name).value, owner), []).append(node)
        plan = []
        for (key, owner), nodes in groups.items():
            name, on_type = nodes[0].name.value, None if owner is parent else owner.name
            step = _Step(key, name, {}, [*path, key], on_type, owner.name, None)
            if name != "__typename":
                definition = owner.fields[name]
                if definition.args:
                    step.arguments = get_argument_values(definition, nodes[0], self._variables)
                if inner := [each for node in nodes if node.selection_set for each in node.selection_set.selections]:
                    step.steps = self._plan(get_named_type(definition.type), inner, step.path)
            plan.append(step)
        return plan

    def _fields(self, owner: Any, selections: Iterable[Any]) -> Iterator[tuple[Any, FieldNode]]:
        for node in selections:
            if node.directives and not self._included(node):
                continue
            if isinstance(node, FieldNode):
                yield owner, node
                continue
            fragment = self._fragments[node.name.value] if isinstance(node, FragmentSpreadNode) else node
            narrows = fragment.type_condition and is_abstract_type(owner)
            inner = self._schema.get_type(fragment.type_condition.name.value) if narrows else owner
            yield from self._fields(inner, fragment.selection_set.selections)

    def _included(self, node: Any) -> bool:
        skip = get_directive_values(GraphQLSkipDirective, node, self._variables)
        include = get_directive_values(GraphQLIncludeDirective, node, self._variables)
        return not (skip and skip["if"]) and (include is None or include["if"])

    def _select(self, source: Json, plan: list[_Step]) -> Json:
        result = {}
        for step in plan:
            if step.on_type and step.on_type != source["__typename"]:
                continue
            value = source.get(step.name, _absent)
            if callable(value):
                value = self._resolve(value, step)
            if step.steps is not None and value is not None:
                if type(value) is list:
                    value = [self._select(entry, step.steps) for entry in value]
                else:
                    value = self._select(value, step.steps)
            result[step.key] = value
        return result

    def _resolve(self, resolver: Any, step: _Step) -> Any:
        if step.name == "__typename":
            return step.type_name
        try:
            return resolver(**step.arguments)
        except NotFound as missing:
            self._errors.append(error_entry(FieldError(str(missing), "NOT_FOUND"), step.path))
        except FieldError as error:
            self._errors.append(error_entry(error, step.path))
        return None


def _absent(**arguments: object) -> None:
    raise FieldError("Wave has this field, but the sandbox does not simulate it.", "NOT_SIMULATED")
