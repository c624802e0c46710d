"""The loop statements of a source file, for where the line table doesn't name them.

gcc gives the branch of an OpenMP loop a line of its body, and clang does so for a vector loop. The
statements are found by their keywords and indentation, which serves C, C++ and Fortran alike.
"""

import re
from typing import List, NamedTuple, Optional, Sequence

_LOOP = re.compile(r"\s*(?:\w+\s*:\s*|\d+\s+)?(?i:do|forall)\b(?!\s*=)|"
                   r'(?!\s*})[^"/!]*\b(?:for|while)\s*\(')
_DIRECTIVE = re.compile(r"(?i)\s*(?:#\s*pragma\s+|[!c*]\$)(?:omp|acc)\b(?!\s*end)"
                        r".*\b(?:for|do|\w*loop|simd|distribute)\b")
# Comments and directives needn't keep to the indentation.
_NO_CODE = re.compile(r"\s*(?:$|#|!|//|/\*|\* )|[cC*](?:\s|\$|$)")
_CLOSING = re.compile(r"(?i)\s*(?:}|end\s*(?:do|forall))")


class Statement(NamedTuple):
    # That of an OpenMP directive before it, or else its own.
    first: int
    line: int
    last: int

    @property
    def has_directive(self) -> bool:
        return self.first < self.line


def find_statements(lines: Sequence[str]) -> List[Statement]:
    """In their order, so that a loop comes before those inside it."""
    statements: List[Statement] = []
    # The index and the indentation of each statement that hasn't ended yet.
    unended: List[List[int]] = []
    directive: Optional[int] = None
    previous = 0
    for number, text in enumerate([*lines, "end"], 1):
        if _DIRECTIVE.match(text):
            directive = directive or number
        if _NO_CODE.match(text) or text.strip() == "{":
            continue
        indent = len(text) - len(text.lstrip())
        while unended and indent <= unended[-1][1]:
            index, own_indent = unended.pop()
            closes = indent == own_indent and _CLOSING.match(text)
            statements[index] = statements[index]._replace(last=number if closes else previous)
        if _LOOP.match(text):
            unended.append([len(statements), indent])
            statements.append(Statement(directive or number, number, number))
        directive, previous = None, number
    return statements
