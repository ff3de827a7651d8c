"""RDF: files, through pyoxigraph, and rdflib's graphs."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.parsers import expat

import polars as pl

from aspecta.base.errors import InputError
from aspecta.base.notes import log
from aspecta.formats import files
from aspecta.formats.frames import comes_from
from aspecta.formats.graphs.parts import STATEMENT_SCHEMA, GraphTables, from_statements

SYNTAXES = {
    **{".nt": "N_TRIPLES", ".ntriples": "N_TRIPLES", ".nq": "N_QUADS", ".nquads": "N_QUADS"},
    **{".ttl": "TURTLE", ".turtle": "TURTLE", ".trig": "TRIG", ".n3": "N3", ".jsonld": "JSON_LD"},
    **dict.fromkeys([".rdf", ".rdfs", ".owl", ".xml"], "RDF_XML"),
}
_OPENINGS = {
    "RDF_XML": rb"<(?:\?xml|!DOCTYPE|!--|\w*:?RDF\s)",
    "TURTLE": rb"@prefix\s|@base\s|(?i:prefix) \w*: *<",
    "N_TRIPLES": rb"(?:<[^<>\s]+>|_:\S+)[ \t]+<[^<>\s]+>[ \t]+\S.*\s\.\s",
}
_UNREAD = {
    "OWL functional syntax": rb"(?:Prefix|Ontology) ?\(",
    "Manchester syntax": rb"Prefix: +\w*: *<|Ontology:\s",
    "OBO": rb"format-version: ",
    "HDT": rb"\$HDT",
    "GML": rb'(?:Creator "[^"]*"\s+)?(?:Version \S+\s+)?graph\s*\[\s',
    "DOT": rb"(?:strict )?(?:di)?graph(?: \S+)?\s*\{\s",
    "Pajek": rb"(?i)\*(?:vertices|network) ",
}
_UNREAD_XML = {"Ontology": "OWL/XML", "trix": "TriX", "TriX": "TriX", "html": "a web page"}
_LONGEST_ENTITY, _MOST_ROUNDS = 10_000, 200
type Blanks = dict[str, str] | None
_IRI = r"<[^\x00-\x20<>\\]+>"
_PLAIN_LINE = rf'^{_IRI} {_IRI} (?:{_IRI}|"[^"\\]*"(?:@[a-zA-Z-]+|\^\^{_IRI})?) \.$'


def claims(source: Any) -> bool:
    if files.is_file(source):
        return _syntax(source) is not None
    return comes_from(source, "rdflib") and hasattr(source, "triples")


def read(source: Any) -> GraphTables:
    if not files.is_file(source):
        return from_statements("rdflib", [_from_rdflib(source)])
    syntax = _syntax(source) or ""
    blocks = _by_line(source, syntax) if syntax.startswith("N_") else _by_document(source, syntax)
    return from_statements(syntax.replace("_", "-"), blocks)


def is_json_ld(path: Path) -> bool:
    return re.search(rb'"@(?:context|id|graph)"\s*:', files.whole(path)) is not None


def xml_root(path: Path) -> str | None:
    """Return the name of an XML file's outermost element."""
    prolog = rb"(?s)(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*(?:\[.*?\])?\s*>)*+"
    element = rb"<(?:\w+:)?(\w+)(?:\s+[\w:]+\s*=|>\s*\n\s*<)"
    found = re.match(prolog + element, files.first_bytes(path))
    return found[1].decode() if found else None


def _syntax(path: Path) -> str | None:
    """Tell the syntax by the file's name, or by its start: `.owl` is as often Turtle as XML."""
    named, root = SYNTAXES.get(files.suffix(path)), xml_root(path)
    start = re.sub(rb"^(?:\xef\xbb\xbf)?(?:\s|#.*)*+", b"", files.first_bytes(path, 4096))
    unread = next((s for s, opening in _UNREAD.items() if re.match(opening, start)), None)
    if root and (root in _UNREAD_XML or b"22-rdf-syntax-ns" not in files.first_bytes(path)):
        unread = _UNREAD_XML.get(root, f"XML of the kind <{root}>")
    if unread:
        raise InputError(
            f"{path} is {unread}, which aspecta does not read. Convert it to Turtle, RDF/XML or "
            "GraphML, or save its edges as a table."
        )
    if named not in (None, "RDF_XML"):
        return named
    if files.suffix(path) == ".json":
        return "JSON_LD" if is_json_ld(path) else None
    return next((s for s, opening in _OPENINGS.items() if re.match(opening, start)), named)


def _by_line(path: Path, syntax: str) -> Iterator[pl.DataFrame]:
    """Read N-Triples or N-Quads. Only lines with an escape or a blank node need the parser."""
    for block in files.line_blocks(path):
        is_plain = block["text"].str.contains(_PLAIN_LINE)
        yield _split_plain_lines(block["text"].filter(is_plain))
        rest = block.filter(~is_plain)
        if len(rest):
            text = rest["text"].str.join("\n").item().encode() + b"\n"
            yield from _parse(path, syntax, text, rest["line"], None)


def _split_plain_lines(lines: pl.Series) -> pl.DataFrame:
    def inner(term: pl.Expr, end: str) -> pl.Expr:
        return term.str.strip_prefix("<").str.strip_suffix(end)

    terms = lines.str.splitn(" ", 3).struct.rename_fields(["s", "p", "o"]).struct.unnest()
    terms = terms.with_columns(head=inner(pl.col("s"), ">"), relation=inner(pl.col("p"), ">"))
    value, is_value = pl.col("o").str.splitn('"', 3).struct, pl.col("o").str.starts_with('"')
    mark = value[2].str.strip_suffix(" .")
    links = terms.filter(~is_value).select("head", "relation", tail=inner(pl.col("o"), "> ."))
    datatype = pl.when(mark.str.starts_with("^")).then(inner(mark.str.strip_prefix("^^"), ">"))
    language = pl.when(mark.str.starts_with("@")).then(mark.str.strip_prefix("@"))
    about = {"tail": value[1], "datatype": datatype.otherwise(pl.lit("")), "language": language}
    values = terms.filter(is_value).select("head", "relation", **about)
    return pl.concat([links, values], how="diagonal")


def _by_document(path: Path, syntax: str) -> Iterator[pl.DataFrame]:
    data = files.whole(path)
    if syntax == "RDF_XML":
        check_xml(path, data)
    if syntax == "JSON_LD":
        files.read_json(path)  # refuses what is cut short or nested too deeply
    yield from _parse(path, syntax, data, None, {})


def _parse(
    path: Path, syntax: str, data: files.Buffer, lines: pl.Series | None, blanks: Blanks
) -> Iterator[pl.DataFrame]:
    """Parse with pyoxigraph. `lines` maps lines to the file's; `blanks` collects blank nodes."""
    import pyoxigraph

    _check_nesting(path, data)
    stream = files.as_stream(data)
    stream.seek(3 if data[:3] == b"\xef\xbb\xbf" else 0)
    form = getattr(pyoxigraph.RdfFormat, syntax)
    # Lenient, because published dumps hold IRIs with spaces and bars, and ids are opaque to us.
    quads = pyoxigraph.parse(stream, form, base_iri=f"file:///{quote(path.name)}", lenient=True)
    try:
        rows = _rows(path, quads, blanks, only_default=syntax == "N3")
        while batch := list(islice(rows, 100_000)):
            yield _check_iris(path, pl.DataFrame(batch, schema=STATEMENT_SCHEMA, orient="row"))
    except (SyntaxError, MemoryError) as error:
        line = getattr(error, "lineno", None)
        if line and lines is not None:
            line = lines[min(line, len(lines)) - 1]
        reason = re.sub(r"^Parser error [^:]*: ", "", str(error.args[0]))[:200]
        remedy = "Correct that statement."
        if "remote context" in reason:
            reason, remedy = "its @context is elsewhere", "Paste the context into the file."
        place = f"{path}, line {line}" if line else path
        raise InputError(f"{place} cannot be read as {form.name}: {reason}. {remedy}") from None


def _rows(path: Path, quads: Any, blanks: Blanks, *, only_default: bool) -> Iterator[Any]:
    from pyoxigraph import BlankNode, DefaultGraph, Literal, Triple

    stem = path.name.partition(".")[0]

    def name(node: Any) -> str:
        if type(node) is not BlankNode:
            return node.value
        # The parser draws a random id for a node that has no label.
        if blanks is not None and re.fullmatch("[0-9a-f]{24,32}", node.value):
            return blanks.setdefault(node.value, f"_:{stem}-{len(blanks) + 1}")
        return f"_:{node.value}"

    quoted = 0
    for head, relation, tail, graph in quads:
        if type(tail) is Triple or (only_default and type(graph) is not DefaultGraph):
            quoted += 1
        elif type(tail) is Literal:
            yield name(head), relation.value, tail.value, tail.datatype.value, tail.language
        else:
            yield name(head), relation.value, name(tail), None, None
    if quoted:
        log.warning(f"{path}: {quoted:,} triples that are only quoted, not stated, are left out.")


def _from_rdflib(graph: Any) -> pl.DataFrame:
    from rdflib import BNode, Literal

    triples, rows = [statement[:3] for statement in graph], []
    blanks = _blank_names(triples, BNode)
    for triple in triples:
        kind = str(triple[2].datatype or "") if isinstance(triple[2], Literal) else None
        terms = (blanks.get(term) or str(term) for term in triple)
        rows.append((*terms, kind, getattr(triple[2], "language", None)))
    return pl.DataFrame(rows, schema=STATEMENT_SCHEMA, orient="row")


def _blank_names(triples: list[Any], blank: type) -> dict[Any, str]:
    """Name each blank node by what surrounds it, since rdflib's ids and order are random."""
    edges = defaultdict(list)
    for head, relation, tail in triples:
        for node, arrow, other in ((head, ">", tail), (tail, "<", head)):
            if isinstance(node, blank):
                edges[node].append((arrow + str(relation), other))
    shape = dict.fromkeys(edges, "")
    for _ in range(_MOST_ROUNDS):
        kinds = len(set(shape.values()))
        around = {n: sorted((a, shape.get(o, repr(o))) for a, o in edges[n]) for n in edges}
        shape = {n: hashlib.sha256(ascii(around[n]).encode()).hexdigest() for n in edges}
        if len(set(shape.values())) == kinds:
            break
    # Twins of one shape keep the order of a walk, so that linked twins pair off alike.
    walked: dict[Any, None] = {}
    stack = list(edges)
    while stack:
        if (node := stack.pop()) not in walked:
            walked[node] = None
            stack += [other for _, other in edges[node] if other in shape]
    return {node: f"_:b{n}" for n, node in enumerate(sorted(walked, key=shape.__getitem__), 1)}


def _check_iris(path: Path, statements: pl.DataFrame) -> pl.DataFrame:
    """Refuse an IRI with no `>`, which lenient parsing lets swallow the next statement."""
    tails = statements.filter(pl.col("datatype").is_null())["tail"]
    iris = pl.concat([statements["head"], statements["relation"], tails, statements["datatype"]])
    if len(broken := iris.filter(iris.str.contains("[\n<]"))):
        start = re.split("[\n<]", broken[0])[0][:100]
        raise InputError(f"{path}: the IRI <{start} is never closed. Correct that statement.")
    return statements


def _check_nesting(path: Path, data: files.Buffer) -> None:
    """Refuse deeply nested triple terms, which would overflow the parser's stack."""
    if data.find(b"<<") < 0:
        return
    steps = (1 if mark[0] == b"<<" else -1 for mark in re.finditer(rb"<<|>>", data))
    depths = accumulate(steps, lambda depth, step: max(depth + step, 0))
    # In text, `<<` need not be closed; a true nest has little between its brackets.
    if max(depths) > files.MOST_NESTING and re.search(rb'(?:<<(?:[^"<>]|<[^<>]*>)*+){100}', data):
        raise InputError(f"{path} nests triples more than {files.MOST_NESTING} deep. Flatten them.")


def check_xml(path: Path, data: files.Buffer) -> None:
    """Refuse XML that is cut short or has huge entities, both of which pyoxigraph accepts."""
    sizes: dict[bytes, int] = {}
    for name, value in re.findall(rb"<!ENTITY[\s%]*([^\s<]+)([^<]*)", data):
        sizes[name] = len(value) + sum(sizes.get(n, 0) for n in re.findall(rb"&([^&;]*);", value))
        if sizes[name] > _LONGEST_ENTITY or re.match(rb"\s*(?:SYSTEM|PUBLIC)", value):
            raise InputError(
                f"{path}: the XML entity {name.decode(errors='replace')[:40]!r} names another file "
                f"or is over {_LONGEST_ENTITY:,} bytes long. Write its text out in place."
            )
    try:
        expat.ParserCreate().Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(
            f"{path} is not whole XML ({error}). Correct it, or copy it again if it is cut short."
        ) from None
