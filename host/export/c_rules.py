"""Translates the scalar functions of protocol.rules into C, so that they stay written once."""

import ast
import inspect
from collections.abc import Callable

OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.BitAnd: "&&",
    ast.BitOr: "||",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
TYPES = {"float": "ethobot_real", "int": "int", "tuple": "ethobot_triple"}


def c_function(function: Callable[..., object]) -> str:
    """`name` becomes `ethobot_name`, and a returned tuple an `ethobot_triple`."""
    tree = ast.parse(inspect.getsource(function)).body[0]
    assert isinstance(tree, ast.FunctionDef)
    parameters = ", ".join(f"{_type(argument.annotation)} {argument.arg}" for argument in tree.args.args)
    assigned = [
        node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    ]
    local_names = [
        name for name in dict.fromkeys(assigned) if name not in inspect.signature(function).parameters
    ]
    declaration = [f"ethobot_real {', '.join(local_names)};"] if local_names else []
    body = _indented(declaration + _statements(tree.body))
    return "\n".join(
        [f"static inline {_type(tree.returns)} ethobot_{tree.name}({parameters}) {{", *body, "}"]
    )


def _type(annotation: ast.expr | None) -> str:
    assert annotation
    return TYPES[ast.unparse(annotation).partition("[")[0]]


def _indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def _statements(body: list[ast.stmt]) -> list[str]:
    lines = []
    for statement in body:
        match statement:
            case ast.Expr(ast.Constant(str())):
                pass
            case ast.Assign([ast.Name(name)], value):
                lines.append(f"{name} = {_bare(value)};")
            case ast.Return(ast.expr() as value):
                lines.append(f"return {_bare(value)};")
            case ast.If(test, inner, []):
                lines += [f"if ({_bare(test)}) {{", *_indented(_statements(inner)), "}"]
            case _:
                raise NotImplementedError(ast.unparse(statement))
    return lines


def _operand(node: ast.expr) -> str:
    return _bare(node) if isinstance(node, ast.Name | ast.Constant | ast.Call) else f"({_bare(node)})"


def _bare(node: ast.expr) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Constant(value):
            return f"(ethobot_real){value!r}" if isinstance(value, float) else repr(value)
        case ast.UnaryOp(ast.USub(), operand):
            return f"-{_operand(operand)}"
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            return f"{_operand(left)} {OPERATORS[type(operator)]} {_operand(right)}"
        case ast.IfExp(test, yes, no):
            return f"{_operand(test)} ? {_operand(yes)} : {_operand(no)}"
        case ast.Call(ast.Name(name), arguments):
            return f"ethobot_{name}({', '.join(map(_bare, arguments))})"
        case ast.Tuple(values):
            return f"ethobot_triple_of({', '.join([*map(_bare, values), '0'][:3])})"
    raise NotImplementedError(ast.unparse(node))
