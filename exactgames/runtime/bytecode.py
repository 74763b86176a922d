"""What compiled code shows of itself, for functions whose source may be missing.

The instructions of CPython change with each release. Only this module and `rewriting.liveness` read them.
"""

import builtins
import dis
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType
from typing import NamedTuple

# How a call is compiled depends on what else is in the file.
_INCIDENTAL = {"NOP", "EXTENDED_ARG", "PUSH_NULL", "PRECALL"}
_CONSTANTS = {"LOAD_CONST", "LOAD_COMMON_CONSTANT"}  # the second has only a number as its operand, so read argrepr


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield the code, and that of every function and class inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


@lru_cache(maxsize=1024)
def names_used(code: CodeType) -> tuple[str, ...]:
    """Return the globals and attributes that the code names, with those of the functions inside it."""
    return tuple(dict.fromkeys(name for inner in nested_code(code) for name in inner.co_names))


def texts_in(code: CodeType) -> list[str]:
    """Return the string constants of the code and of the functions inside it."""
    constants = (constant for inner in nested_code(code) for constant in inner.co_consts)
    groups = (constant if isinstance(constant, tuple | frozenset) else [constant] for constant in constants)
    return [text for group in groups for text in group if isinstance(text, str)]


def is_generated(code: CodeType) -> bool:
    """Return whether this is a method that `dataclasses` or attrs has written."""
    return code.co_qualname.startswith("__create_fn__") or code.co_filename.startswith("<attrs")


def has_finalizers(code: CodeType) -> bool:
    """Return whether the code may make objects that act as they are freed, by ``__del__`` or `weakref.finalize`."""
    return "finalize" in names_used(code) or any(inner.co_name == "__del__" for inner in nested_code(code))


def has_columns() -> bool:
    """Return whether this Python keeps the source column of each instruction."""
    return any(column is not None for _, _, column, _ in compile("a.b", "", "eval").co_positions())


class Names(NamedTuple):
    """What one piece of code does with names, without the functions inside it."""

    read_globals: set[str]
    stored_globals: set[str]
    stored_attributes: set[str]
    stores_outer_variable: bool
    imports: bool
    handles_errors: bool  # with an ``except``, a ``finally`` or a ``with``


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> Names:
    operands: dict[str, set[str]] = {}
    for instruction in dis.get_instructions(code):
        operands.setdefault(instruction.opname, set()).add(str(instruction.argval))

    def of(*instructions: str) -> set[str]:
        return {name for instruction in instructions for name in operands.get(instruction, ())}

    at_the_top = ("STORE_NAME", "DELETE_NAME") if code.co_name == "<module>" else ()
    return Names(
        of("LOAD_GLOBAL", "LOAD_NAME"),
        of("STORE_GLOBAL", "DELETE_GLOBAL", *at_the_top),
        of("STORE_ATTR", "DELETE_ATTR"),
        not of("STORE_DEREF", "DELETE_DEREF").isdisjoint(code.co_freevars),
        "IMPORT_NAME" in operands,
        "PUSH_EXC_INFO" in operands,
    )


def imported_inside(code: CodeType, package: str) -> Iterator[str]:
    """Yield the names of the modules that the code may import."""
    for inner in nested_code(code):
        steps = [step for step in dis.get_instructions(inner) if step.opname != "EXTENDED_ARG"]
        # An import is compiled to three steps: the number of its dots, the names after "import", and the module.
        for dots, members, module in zip(steps, steps[1:], steps[2:]):
            if module.opname == "IMPORT_NAME":
                parents = package.rsplit(".", dots.argval - 1)[:1] if dots.argval else []
                name = ".".join(filter(None, [*parents, module.argval]))
                yield name
                yield from (f"{name}.{member}" for member in members.argval) if type(members.argval) is tuple else ()
    if not {"import_module", "__import__"}.isdisjoint(names_used(code)):
        yield from texts_in(code)


def compares_identity(function: FunctionType) -> bool:
    """Return whether a function uses `id`, or `is` with anything but None, a bool, a class or a member of an `Enum`."""
    known = vars(builtins) | function.__globals__
    for code in nested_code(function.__code__):
        operand: object = None
        for before, instruction in pairwise(dis.get_instructions(code)):
            if before.opname == "LOAD_GLOBAL":
                operand = known.get(before.argval)
            elif before.opname == "LOAD_ATTR" and isinstance(operand, type):
                operand = getattr(operand, before.argval, None)
            else:
                operand = None
            is_singleton = before.opname in _CONSTANTS and before.argrepr in ("None", "True", "False")
            is_harmless = is_singleton or isinstance(operand, type | Enum)
            if operand is id or (instruction.opname == "IS_OP" and not is_harmless):
                return True
    return False


def instructions_of(code: CodeType) -> list[object]:
    """Return a description that is equal for two compilations of one function, wherever in a file each stood."""
    listed: list[object] = [code.co_varnames, code.co_argcount, code.co_kwonlyargcount]
    for instruction in dis.get_instructions(code):
        operand = instruction.argval
        if instruction.opname not in _INCIDENTAL:
            if isinstance(operand, CodeType):
                operand = instructions_of(operand)
            elif instruction.opname == "KW_NAMES":
                operand = code.co_consts[instruction.arg or 0]
            elif instruction.opcode in dis.hasjrel or (isinstance(operand, str) and "<locals>" in operand):
                operand = None  # a jump's target, or the long name of a class inside
            listed.append((instruction.opname.replace("LOAD_METHOD", "LOAD_ATTR"), type(operand), operand))
    return listed
