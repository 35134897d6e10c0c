"""XML to and from element trees. Each element remembers its line, and entities are refused."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement, TreeBuilder
from xml.parsers import expat

from voi_core.errors import FormatError, TooLargeError

MAX_TAGS = 2_000_000
MAX_DEPTH = 200

_LINE = " line"


def parse_xml(data: bytes, root_tag: str) -> Element:
    """The root element. Tags and attribute names are in lower case, without namespace."""
    if data.count(b"<") + data.count(b"=") > MAX_TAGS:
        raise TooLargeError(f"The file has more than the limit of {MAX_TAGS:,} tags and attributes.")
    parser, builder, opened = expat.ParserCreate(), TreeBuilder(), []

    def start(tag: str, attributes: dict[str, str]) -> None:
        opened.append(tag.rpartition(":")[2].lower())
        if len(opened) > MAX_DEPTH:
            raise FormatError(f"Line {parser.CurrentLineNumber}: elements are nested more than {MAX_DEPTH} deep.")
        lowered = {key.lower(): value for key, value in attributes.items()}
        builder.start(opened[-1], lowered | {_LINE: str(parser.CurrentLineNumber)})

    def refuse_entity(name: str, *details: object) -> None:
        raise FormatError(f"Line {parser.CurrentLineNumber}: XML entities such as '{name:.40}' are not allowed.")

    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, lambda tag: builder.end(opened.pop())
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(data.lstrip(), True)
    except expat.ExpatError as error:
        why = f"it ends inside <{opened[-1]:.40}>" if opened and error.code == 3 else expat.ErrorString(error.code)
        raise FormatError(f"Line {error.lineno}, column {error.offset + 1}: the XML is damaged ({why}).") from None
    except (LookupError, ValueError):
        raise FormatError("Line 1: the declared encoding is not supported. Save the file as UTF-8.") from None
    root = builder.close()
    if root.tag != root_tag:
        raise FormatError(f"{place(root)}: this format starts with <{root_tag}>, not <{root.tag:.40}>.")
    return root


def place(element: Element) -> str:
    return f"Line {element.get(_LINE)}"


def text_of(element: Element, path: str) -> str:
    """The text of the first element at `path`, or nothing."""
    return element.findtext(path, "").strip()


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    element.text = text
    return element


def xml_bytes(root: Element) -> bytes:
    ElementTree.indent(root, "\t")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'.encode()
