"""Find the fields of an XML record by their names, which count without case or namespace."""

from collections.abc import Iterator

from lxml import etree

from .xml_parsing import Element, plain_name


def own_attribute(element: Element, name: str) -> str | None:
    for written, value in element.items():
        if plain_name(written) == name:
            return value
    return None


def own_child(element: Element, name: str) -> Element | None:
    """The first child of this name that holds only text."""
    for child in element:
        if plain_name(child.tag) == name and not len(child):
            return child
    return None


def own_value(element: Element, name: str) -> str | None:
    """The value of an element's attribute of this name, or else of its child."""
    value = own_attribute(element, name)
    if value is None and (child := own_child(element, name)) is not None:
        return (child.text or "").strip()
    return value


def _ends_in(element: Element, names: list[str]) -> bool:
    """Whether the last of the names is the element's, the one before is its parent's, and so on."""
    for name in reversed(names):
        if element is None or plain_name(element.tag) != name:
            return False
        element = element.getparent()
    return True


def named(holder: Element, path: str) -> Iterator[Element | str]:
    """The outermost elements, and the attributes' values, in `holder` whose names end in a path like `abstract.p`."""
    *above, last = path.lower().split(".")
    if plain_name(holder.tag) == last and _ends_in(holder.getparent(), above):
        yield holder
        return
    value = own_attribute(holder, last)
    if value is not None and _ends_in(holder, above):
        yield value
    for child in holder.iterchildren(etree.Element):
        yield from named(child, path)


def first_value(record: Element, path: str) -> str | None:
    """The record's own field of this name, or else the first at any depth."""
    value = own_value(record, path.lower())
    if value is not None:
        return value
    found = next(named(record, path), None)
    return found if found is None or isinstance(found, str) else "".join(found.itertext()).strip()


def field_names(record: Element) -> list[str]:
    """The names that a user may choose among."""
    leaves = (element.tag for element in record.iterdescendants(etree.Element) if element.text and not len(element))
    return list(dict.fromkeys(map(plain_name, [*record.keys(), *leaves])))
