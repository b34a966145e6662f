"""A function's bytecode and, where it can be trusted, its syntax tree."""

import ast
import copy
import dis
import linecache
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType

# These vary with how a file was compiled, whole or a statement at a time as notebooks do.
_INCIDENTAL = frozenset({"PUSH_NULL", "EXTENDED_ARG", "NOP"})


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and that of every function and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def instructions(code: CodeType) -> list[tuple[str, object]]:
    """Return what the code does, in a form that does not depend on where it stands."""
    listing: list[tuple[str, object]] = []
    for inner in nested_code(code):
        kept = [one for one in dis.get_instructions(inner) if one.opname not in _INCIDENTAL]
        listing.append(("ARGUMENTS", inner.co_varnames[: inner.co_argcount]))
        for one in kept:
            argument = one.argval
            if one.opcode in dis.hasjrel:
                argument = sum(other.offset < argument for other in kept)
            elif one.opcode in dis.hasconst:
                argument = "code" if isinstance(argument, CodeType) else repr(argument)
            listing.append((one.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument))
    return listing


def operands_of(code: CodeType, *symbols: str) -> set[str]:
    """Return the kinds of instruction that give these operators their right operand."""
    return {
        before.opname
        for inner in nested_code(code)
        for before, one in pairwise(dis.get_instructions(inner))
        if one.opname == "BINARY_OP" and one.argrepr in symbols
    }


@lru_cache(maxsize=32)
def _parsed(text: str) -> tuple[ast.Module, list[CodeType]]:
    module = ast.parse(text)
    return module, list(nested_code(compile(module, "", "exec", dont_inherit=True)))


def syntax_tree(function: FunctionType) -> ast.FunctionDef | None:
    """Return the definition of `function`; None without a source, or with one edited since."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    try:
        module, codes = _parsed("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return None
    place = code.co_name, code.co_firstlineno
    found = [one for one in codes if (one.co_name, one.co_firstlineno) == place]
    if len(found) != 1 or instructions(found[0]) != instructions(code):
        return None
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef):
            first_line = min([node.lineno, *(part.lineno for part in node.decorator_list)])
            if (node.name, first_line) == place:
                return copy.deepcopy(node)
    return None


def read_before_set(function: ast.FunctionDef) -> ast.Name | None:
    """Find a variable that some path reads before setting it, where numba would make up a 0."""
    local = {name.id for name in _names(function, ast.Store)}
    culprits: list[ast.Name] = []

    def evaluate(node: ast.AST, known: set[str]) -> set[str]:
        bound = {name.id for name in _names(node, ast.Store)}
        # Comprehensions, lambdas and `:=` bind names within the statement that reads them.
        inner = {
            name.id
            for part in ast.walk(node)
            if isinstance(part, ast.comprehension | ast.NamedExpr)
            for name in _names(part.target, ast.Store)
        } | {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
        reads = _names(node, ast.Load)
        if isinstance(node, ast.AugAssign):
            reads += _names(node.target, ast.Store)
        culprits.extend(name for name in reads if name.id in local - known - inner)
        return known | bound

    def follow(body: list[ast.stmt], known: set[str]) -> set[str]:
        for statement in body:
            if isinstance(statement, ast.If):
                known = evaluate(statement.test, known)
                known = follow(statement.body, known) & follow(statement.orelse, known)
            elif isinstance(statement, ast.For):
                known = evaluate(statement.iter, known)
                follow(statement.body, evaluate(statement.target, known))
                follow(statement.orelse, known)
            elif isinstance(statement, ast.While):
                known = evaluate(statement.test, known)
                at_end = follow(statement.body, known)
                known = at_end if isinstance(statement.test, ast.Constant) else known
            elif not isinstance(statement, ast.FunctionDef):
                known = evaluate(statement, known)
                if isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue):
                    return local | known
        return known

    follow(function.body, {arg.arg for arg in ast.walk(function.args) if isinstance(arg, ast.arg)})
    return culprits[0] if culprits else None


def _names(node: ast.AST, context: type[ast.expr_context]) -> list[ast.Name]:
    return [n for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)]


def names_in(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    """Return the variables that are read (`ast.Load`) or set (`ast.Store`) inside `node`."""
    return {name.id for name in _names(node, context)}
