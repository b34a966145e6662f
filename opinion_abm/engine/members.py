"""Rewrites what numba has no notion of into plain function calls.

That is methods, properties and constants of the agent's class, `super()`, and a sum, a mean or
the like of a comprehension.
"""

import ast
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from .cache import inlined
from .choices import larger, not_empty, smaller
from .source import names_in
from .views import an_agent

if TYPE_CHECKING:
    from .reading import Reader, Routine

_EXTREME = (
    "__best = DEFAULT; __count = 0",
    "__item = ITEM; __best = KEEP(__best, __item) if __count else __item; __count += 1",
    "return __best",
)
# What comes before the loop, in it and after it. ITEM is the comprehension's element.
_REDUCTIONS: dict[Any, tuple[str, str, str]] = {
    sum: ("__total = 0", "__total += ITEM", "return __total"),
    np.sum: ("__total = 0", "__total += ITEM", "return __total"),
    np.mean: (
        "__total = __count = 0.0",
        "__total += ITEM; __count += 1",
        "return __total / __count",
    ),
    len: ("__total = 0", "__total += 1", "return __total"),
    any: ("pass", "if ITEM: return True", "return False"),
    all: ("pass", "if not ITEM: return False", "return True"),
    smaller: _EXTREME,
    larger: _EXTREME,
}


_beside = inlined(lambda agent, constant: constant)


def call(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(args), [])


def statement(template: str, like: ast.AST, **parts: ast.expr) -> ast.stmt:
    """Parse one statement, with `parts` in place of names, on the line of `like`."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return parts.get(node.id, node)

    parsed = ast.parse(template).body[0]
    for node in ast.walk(parsed):
        ast.copy_location(node, like)
    return Filler().visit(parsed)


class MemberCalls(ast.NodeTransformer):
    """Rewrites one routine's tree, and adds what it now calls to its scope."""

    def __init__(self, reader: "Reader", routine: "Routine", owner: type | None) -> None:
        assert routine.tree
        self.reader, self.routine, self.owner = reader, routine, owner
        self.parameters = [arg.arg for arg in routine.tree.args.args]
        self.variables = names_in(routine.tree, ast.Store) | set(self.parameters)
        members = [member for one in reader.lineage for member in vars(one).values()]
        self._is_method = any(getattr(one, "fget", one) is routine.function for one in members)
        routine.scope |= {"__an_agent": an_agent, "__beside": _beside, "__not_empty": not_empty}

    def _add(self, name: str, value: Any) -> str:
        alias = f"__{name}_{len(self.routine.scope)}"
        self.routine.scope[alias] = value
        return alias

    def _member(self, node: ast.Attribute) -> tuple[Any, ast.expr]:
        """Return the class attribute that `node` may name, and the agent that it is read from."""
        root = node.value
        if ast.unparse(root) == "super()" and self.owner in self.reader.lineage:
            return self.reader.member(node.attr, self.owner), ast.Name(
                self.parameters[0], ast.Load()
            )
        while isinstance(root, ast.Attribute):
            root = root.value
        is_global = isinstance(root, ast.Name) and root.id not in self.variables
        is_part = isinstance(node.value, ast.Attribute)  # as in self.random.choice
        if is_global or is_part or node.attr in self.reader.provided:
            return None, root
        member = self.reader.member(node.attr) if isinstance(node.ctx, ast.Load) else None
        if member is None:
            return None, root
        self.reader.members.add(node.attr)
        if not (self._is_method and ast.unparse(node.value) == self.parameters[0]):
            reason = (
                f"the mixed types differ in `{node.attr}`; make it a Trait, or a method of self "
                "that takes the other agent."
            )
            self.reader.borrowed[node.attr] = self.routine.obstacle(reason, node)
        return member, call("__an_agent", self.visit(node.value))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        member, agent = self._member(node)
        if member is None:
            return self.generic_visit(node)
        if isinstance(member, property):
            value = self.reader.value(node.attr, member.fget, self.routine)
            return ast.copy_location(call(self._add(node.attr, value), agent), node)
        # The agent stays in the expression, so that `array.size` is never read as a constant.
        alias = self._add(node.attr, self.reader.value(node.attr, member, self.routine))
        return ast.copy_location(call("__beside", agent, ast.Name(alias, ast.Load())), node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow) and not isinstance(node.right, ast.Constant):
            # numba keeps powers of whole numbers whole: 2 ** -1 would be 0.
            node.left = ast.BinOp(ast.Constant(1.0), ast.Mult(), node.left)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow):
            node.value = ast.BinOp(ast.Constant(1.0), ast.Mult(), node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Attribute):
            member, agent = self._member(node.func)
            if isinstance(member, FunctionType | staticmethod):
                function = getattr(member, "__func__", member)
                name = node.func.attr
                alias = self._add(name, self.reader.value(name, function, self.routine))
                node.func = ast.Name(alias, ast.Load())
                self.generic_visit(node)
                if function is member:
                    node.args.insert(0, agent)
                return node
        self.generic_visit(node)
        return self._as_loop(node) or node

    def _as_loop(self, node: ast.Call) -> ast.expr | None:
        function, keywords = (
            self.routine.callee(node),
            {one.arg: one.value for one in node.keywords},
        )
        lines = next((lines for known, lines in _REDUCTIONS.items() if known is function), None)
        default = keywords.pop("default", None) if lines is _EXTREME else None
        takes = (
            ast.ListComp if function in (len, np.sum, np.mean) else ast.GeneratorExp | ast.ListComp
        )
        if lines is None or keywords or len(node.args) != 1 or not isinstance(node.args[0], takes):
            return None
        if lines is _EXTREME and default is None:
            lines = *lines[:2], "__not_empty(__count); return __best"
        items: Any = node.args[0]
        parts = {"ITEM": items.elt, "KEEP": node.func, "DEFAULT": ast.Name("__default", ast.Load())}
        first, body, last = (
            [statement(one, node, **parts) for one in s.split("; ")] for s in lines
        )
        for loop in reversed(items.generators):
            for condition in reversed(loop.ifs):
                body = [ast.copy_location(ast.If(condition, body, []), node)]
            body = [ast.copy_location(ast.For(loop.target, loop.iter, body, []), node)]
        outermost = names_in(items.generators[0].iter, ast.Load)
        used = names_in(items, ast.Load) - names_in(items, ast.Store) | outermost
        free = sorted(used & self.variables)
        tree: Any = statement(f"def comprehension({', '.join(['__default', *free])}): pass", node)
        tree.body = [*first, *body, *last]
        helper = type(self.routine)(self.routine.function, tree, dict(self.routine.scope))
        arguments = [default or ast.Constant(0.0), *(ast.Name(name, ast.Load()) for name in free)]
        return ast.copy_location(call(self._add(tree.name, helper), *arguments), node)
