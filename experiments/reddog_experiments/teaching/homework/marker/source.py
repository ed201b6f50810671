"""Reads a student's code in the same way on every Python from 3.10, which Gradescope has."""

from __future__ import annotations

import ast
import io
import sys
import tokenize
import warnings
from collections.abc import Iterator

from reddog_experiments.teaching.homework.marker.assignment import UnmarkableError

IMPORT_RULE = "Hand in one file, and import only Gymnasium, NumPy and Python's own modules."
_NOT_EVERYWHERE = {
    "3.11 and later": ("tomllib",),
    "3.14 and later": ("annotationlib", "compression"),
    "3.11 and earlier": ("asynchat", "asyncore", "distutils", "imp", "smtpd"),
    "3.12 and earlier": ("audioop", "cgi", "cgitb", "chunk", "imghdr", "pipes", "telnetlib", "uu"),
    "with a screen": ("tkinter", "turtle"),
    "on Windows": ("msvcrt", "winreg", "winsound"),
}


def fingerprint(source: bytes) -> str:
    """The code without comments or layout. UnmarkableError unless every Python could run it."""
    if b"\0" in source:
        raise UnmarkableError("It does not parse: save it as plain text, in UTF-8.")
    warnings.filterwarnings("ignore", module="your file")  # Such as the warning about "\d".
    try:
        tree = ast.parse(source, "your file", feature_version=(3, 10))
        _check_f_strings(source)
        _check_subscripts(tree)
        _check_standard_modules(tree)
        return "".join(_words(tree))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise UnmarkableError(f"It does not parse as Python 3.10: {error}.") from None
    except MemoryError:
        raise UnmarkableError("It does not parse: it is nested too deeply.") from None


def _words(tree: ast.AST) -> Iterator[str]:
    """Unlike `ast.dump` and `ast.unparse`, this leaves out all that differs between versions."""
    stack: list[object] = [tree]
    while stack:
        node = stack.pop()
        if isinstance(node, ast.Constant):
            yield str(node.value)
        elif isinstance(node, ast.AST):
            yield "" if isinstance(node, ast.JoinedStr) else type(node).__name__
            stack.append([value for _, value in ast.iter_fields(node)])
        elif isinstance(node, list):
            stack += reversed(node)
        elif node is not None:
            yield str(node)


def _check_f_strings(source: bytes) -> None:
    """Python 3.12 allows more between an f-string's braces, and `feature_version` misses that."""
    if sys.version_info < (3, 12):
        return
    quotes: list[str] = []
    for token in tokenize.tokenize(io.BytesIO(source).readline):
        is_text = token.type in (tokenize.FSTRING_MIDDLE, tokenize.FSTRING_END)
        for quote in quotes[:-1] if is_text else quotes:
            banned = quote, "\\", *(["\n"] if len(quote) == 1 else [])
            if token.type == tokenize.COMMENT or any(one in token.string for one in banned):
                raise SyntaxError(
                    "the braces of an f-string hold its own quote, a backslash, a comment or a "
                    f"line break (your file, line {token.start[0]})"
                )
        if token.type == tokenize.FSTRING_START:
            quotes.append(token.string.lstrip("fFrR"))
        elif token.type == tokenize.FSTRING_END:
            quotes.pop()


def _check_subscripts(tree: ast.AST) -> None:
    """Python 3.11 allows `q[*state, action]`, and `feature_version` misses that too."""
    for index in (node.slice for node in ast.walk(tree) if isinstance(node, ast.Subscript)):
        items = index.elts if isinstance(index, ast.Tuple) else []
        has_star = any(isinstance(one, ast.Starred) for one in items)
        if has_star and (items[0].lineno, items[0].col_offset) == (index.lineno, index.col_offset):
            raise SyntaxError(f"write q[(*a, b)] for q[*a, b] (your file, line {index.lineno})")


def _check_standard_modules(tree: ast.AST) -> None:
    names = [
        one.name for node in ast.walk(tree) if isinstance(node, ast.Import) for one in node.names
    ]
    names += [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    for where, modules in _NOT_EVERYWHERE.items():
        if found := {name.partition(".")[0] for name in names}.intersection(modules):
            raise UnmarkableError(f"It imports {min(found)}, which only Python {where} has.")
