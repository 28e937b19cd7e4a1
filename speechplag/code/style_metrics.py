"""The 19 metrics of "Authorship attribution of source code by using back propagation neural network based
on particle swarm optimization". The paper gives each one line; docs/code.md says how they are read here."""

from collections import Counter

from speechplag.code.syntax import COMMENTS, Syntax, flatten, parse_tree, query

METRICS = (
    *(f"PRO{n}" for n in range(1, 6)),
    *(f"STY{n}" for n in range(1, 4)),
    *(f"PSM{n}" for n in range(1, 12)),
)

_DECLARATIONS = """
(variable_declarator name: (identifier) @variable)
(formal_parameter name: (identifier) @variable)
(catch_formal_parameter name: (identifier) @variable)
(enhanced_for_statement name: (identifier) @variable @counter)
(for_statement init: (local_variable_declaration (variable_declarator name: (identifier) @counter)))
(field_declaration (modifiers "static") (variable_declarator name: (identifier) @static))
(field_declaration (modifiers "final") (variable_declarator name: (identifier) @final))
(constant_declaration (variable_declarator name: (identifier) @static @final))
(super_interfaces (type_list (_) @interface))
"""
_QUERY = query(_DECLARATIONS, "java")


def style_metrics(text: str, name: str = "the file") -> list[float]:
    """The metrics of one Java file, in the order of `METRICS`. A ratio with nothing to divide by is 0."""
    source = text.encode()
    tree = parse_tree(source, "java", name)
    file = flatten(tree, source, "java")
    captures = _QUERY.captures(tree.root_node)

    def spans(capture: str) -> set[tuple[int, int]]:
        return {node.byte_range for node in captures.get(capture, ()) if not node.is_missing}

    variables = [source[start:end].decode(errors="replace") for start, end in spans("variable")]
    nodes, counters = file.nodes, spans("counter")
    fors = nodes["for_statement"] + nodes["enhanced_for_statement"]
    conditionals = nodes["if_statement"] + nodes["switch_expression"] + nodes["ternary_expression"]
    tries = nodes["try_statement"] + nodes["try_with_resources_statement"]
    statements = sum(count for kind, count in nodes.items() if kind.endswith(("_statement", "_declaration")))
    classes = sum(nodes[f"{kind}_declaration"] for kind in ("class", "interface", "enum", "record"))
    return [
        *_layout(file),
        _ratio(sum(word == word.lower() for word in variables), len(variables)),
        _ratio(sum(word[0].islower() for word in variables), len(variables)),
        _ratio(sum(map(len, variables)), len(variables)),
        _ratio(len(spans("static") & spans("final")), len(variables)),
        _ratio(fors, fors + nodes["while_statement"] + nodes["do_statement"]),
        _ratio(sum(end - start == 1 for start, end in counters), len(counters)),
        _ratio(nodes["if_statement"], conditionals),
        _ratio(conditionals, statements),
        _ratio(nodes["method_declaration"] + nodes["constructor_declaration"], classes),
        _ratio(tries, statements),
        _ratio(nodes["catch_clause"], nodes["catch_clause"] + nodes["finally_clause"] + nodes["throws"]),
        _ratio(len(spans("interface")), classes),
        len(text),
        file.depth,
    ]


def _layout(file: Syntax) -> list[float]:
    code: set[int] = set()
    comments: set[int] = set()
    blocks: set[int] = set()
    with_brace: dict[str, set[int]] = {"{": set(), "}": set()}
    for kind, (first, last) in zip(file.kinds, file.lines().tolist(), strict=True):
        (comments if kind in COMMENTS else code).update(range(first, last + 1))
        if kind == "block_comment":
            blocks.update(range(first, last + 1))
        elif kind in with_brace:
            with_brace[kind].add(first)
    lines = Counter(line.strip() for line in file.source.rstrip().split(b"\n"))
    return [
        _ratio(lines[b""], len(code)),
        _ratio(len(comments), len(code)),
        _ratio(len(blocks), len(comments)),
        *(min(_ratio(lines[brace.encode()], len(at)), 1) for brace, at in with_brace.items()),
    ]


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
