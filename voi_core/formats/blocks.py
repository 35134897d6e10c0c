"""The syntax that BIF, Hugin NET and Netica DNE share: `heading { statement; statement; heading { ... } }`."""

import re
from dataclasses import dataclass, field

from voi_core.errors import FormatError, TooLargeError
from voi_core.formats.decoding import decode, find_all
from voi_core.progress import report

MAX_STATEMENTS = 3_000_000
MAX_DEPTH = 50

STRING = r'"(?:[^"\\]++|\\.)*+"'
C_COMMENT = r"//[^\r\n]*+|/\*.*?(?:\*/|\Z)"

_PIECE = re.compile(rf'(\s*+)((?:[^"{{}};]++|{STRING})*+)([{{}};"]|\Z)', re.DOTALL)
_WORD = re.compile(rf'{STRING}|[^\s,()|"]++', re.DOTALL)
_ESCAPE = re.compile(r'\\(\n[ \t]*|["\\nrt])')
_ESCAPED = {'"': '"', "\\": "\\", "n": "\n", "r": "\r", "t": "\t"}


@dataclass(slots=True)
class Block:
    """A heading with what its braces hold. Each statement comes with its line."""

    heading: str
    line: int
    statements: list[tuple[str, int]] = field(default_factory=list)
    blocks: list["Block"] = field(default_factory=list)

    @property
    def place(self) -> str:
        return f"Line {self.line}"

    def fields(self) -> dict[str, str]:
        """The statements of the form `key = value`, keys in lower case."""
        found = {}
        for statement, line in self.statements:
            key, equals, value = statement.partition("=")
            if not equals or len(key.split()) != 1:
                raise unexpected(statement, line)
            found[key.strip().lower()] = value.strip()
        return found


def parse_blocks(data: bytes, comment: str, verbatim: str = STRING) -> list[Block]:
    """The top-level blocks of a file. `comment` matches a comment, except inside what `verbatim` matches."""
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a\0")
    if sum(map(text.count, (";", "{", '"', "%", "//", "/*"))) > MAX_STATEMENTS:
        raise TooLargeError(f"The file has more than the limit of {MAX_STATEMENTS:,} statements, strings and comments.")
    text = re.sub(
        rf'({verbatim}|".*)|{comment}', lambda m: m[1] or " " + "\n" * m[0].count("\n"), text, flags=re.DOTALL
    )
    stack, line = [Block("", 1)], 1
    for count, piece in enumerate(_PIECE.finditer(text)):
        space, words, mark = piece.groups()
        line += space.count("\n")
        if mark == '"':
            raise FormatError(f"Line {line + words.count(chr(10))}: a quotation mark is never closed.")
        if mark == "{":
            stack[-1].blocks.append(Block(words.strip(), line))
            stack.append(stack[-1].blocks[-1])
            if len(stack) > MAX_DEPTH:
                raise FormatError(f"Line {line}: braces are nested more than {MAX_DEPTH} deep.")
        elif len(stack) == 1 and (words or mark == "}"):
            raise unexpected(words or mark, line)
        elif words:
            stack[-1].statements.append((words.rstrip(), line))
        if mark == "}":
            stack.pop()
        line += words.count("\n")
        if count % 20_000 == 0:
            report(piece.end() / (len(text) + 1), "Reading the file")
    if len(stack) > 1:
        raise FormatError(f"{stack[-1].place}: '{stack[-1].heading:.40}' is never closed. Is the file cut short?")
    return stack[0].blocks


def unexpected(text: str, line: int) -> FormatError:
    return FormatError(f"Line {line}: '{' '.join(text[:200].split()):.40}' was not expected here.")


def words(text: str) -> list[str]:
    """The names and strings in a list. Brackets, bars and commas only separate them."""
    found = find_all(_WORD, text)
    return [_unquote(word) for word in found] if '"' in text else found


def string(text: str) -> str:
    """A value written as one or more strings in a row."""
    return "".join(words(text))


def _unquote(word: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], ""), word[1:-1]) if word[0] == '"' else word
