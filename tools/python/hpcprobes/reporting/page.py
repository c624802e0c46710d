"""One HTML file that needs no other. Whatever it is given is shown as text."""

import html
import re
from itertools import repeat
from typing import Iterable, List, Mapping, NamedTuple, Optional, Sequence, Tuple
from xml.etree import ElementTree

from hpcprobes import __version__
from hpcprobes.reporting import charts, explore
from hpcprobes.reporting.tables import Table
from hpcprobes.reporting.text import printable

_LONGEST_UNBROKEN = 24
_STYLE = f"""
body {{ font: 15px/1.5 system-ui, sans-serif; color: {charts.INK}; background: #fff;
  max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }}
h1 {{ font-size: 1.6rem; margin-bottom: .5rem; }}
h2 {{ font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid #cbd2d9; }}
h3 {{ font-size: 1rem; margin-bottom: .4rem; }}
figure {{ margin: 1rem 0; }}
svg {{ width: 100%; height: auto; }}
.table {{ overflow-x: auto; margin: 1rem 0; }}
table {{ border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }}
th, td {{ padding: .25rem .6rem; text-align: left; vertical-align: top; }}
td {{ white-space: nowrap; }}
td.long {{ white-space: normal; overflow-wrap: anywhere; min-width: 12rem; }}
th {{ border-bottom: 2px solid #cbd2d9; vertical-align: bottom; }}
tbody tr:nth-child(even) {{ background: #f5f7fa; }}
.number {{ text-align: right; }}
dl {{ display: grid; grid-template-columns: fit-content(30%) 1fr; gap: .4rem 1.2rem; }}
dt, dd {{ margin: 0; min-width: 0; }}
dt {{ font-weight: 600; }}
.warning {{ background: #fff8e6; border-left: 4px solid #e69f00; padding: .4rem .8rem; }}
footer {{ color: {charts.MUTED}; font-size: 13px; margin-top: 2rem; }}
"""


def _element(tag: str, text: str, css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{tag}{attribute}>{html.escape(printable(text))}</{tag}>"


def _cell_class(cell: str, side: str) -> str:
    return "number" if side == ">" else "long" if len(cell) > _LONGEST_UNBROKEN else ""


def _link_to_rows(node: ElementTree.Element, tips: Mapping[str, str]) -> None:
    role, _, key = node.attrib.pop("id").partition(":")
    node.set("data-key", key)
    if role == charts.EXTRA:
        node.set("class", "extra")
    elif key in tips:
        ElementTree.SubElement(node, "title").text = printable(tips[key])


def _inline_svg(chart: charts.Chart, id_prefix: str) -> str:
    """HTML has no use for namespaces, and a page's charts share one set of ids."""
    svg = ElementTree.fromstring(charts.render(chart, "svg"))
    for metadata in svg.findall("{*}metadata"):
        svg.remove(metadata)
    for node in list(svg.iter()):
        node.tag = node.tag.rpartition("}")[2]
        node.attrib = {name.rpartition("}")[2]: re.sub(r"^(url\()?#", rf"\g<0>{id_prefix}", value)
                       for name, value in node.attrib.items()}
        if node.get("id", "").startswith((f"{charts.LINKED}:", f"{charts.EXTRA}:")):
            _link_to_rows(node, chart.tips or {})
        elif "id" in node.attrib:
            node.attrib["id"] = id_prefix + node.attrib["id"]
    svg.attrib.update({"role": "img", "aria-label": printable(chart.description)})
    return ElementTree.tostring(svg, encoding="unicode")


class Section:
    """Each method adds to the end."""

    def __init__(self) -> None:
        self.parts: List[str] = []

    def heading(self, text: str, level: int = 2) -> None:
        self.parts.append(_element(f"h{level}", text))

    def paragraph(self, text: str) -> None:
        self.parts.append(_element("p", text))

    def warning(self, text: str) -> None:
        self.parts.append(_element("p", text, "warning"))

    def facts(self, pairs: Iterable[Tuple[str, str]]) -> None:
        """Terms, each with a value or a few sentences beside it."""
        items = (_element("dt", term) + _element("dd", text) for term, text in pairs)
        self.parts += ["<dl>", *items, "</dl>"]

    def listing(self, lines: Sequence[str], first_number: int) -> None:
        digits = len(str(first_number + len(lines) - 1))
        self.parts += ["<pre>", *(html.escape(f"{number:{digits}}  {printable(line)}")
                                  for number, line in enumerate(lines, first_number)), "</pre>"]

    def table(self, table: Table, links: Sequence["Link"] = ()) -> None:
        """`links` has one for each row, or is empty."""
        rows = map(_row, table.rows, repeat(table.align), links or repeat(None))
        self.parts += ['<div class="table"><table>',
                       f"<thead>{_row(table.headings, table.align, None, 'th')}</thead><tbody>",
                       *rows, "</tbody></table></div>"]

    def chart(self, chart: charts.Chart, extras_label: str = "") -> None:
        """With a label, there is a switch that shows all of the chart's extras."""
        prefix = f"c{len(self.parts)}-"
        switch = (f'<input type="checkbox" id="{prefix}all"><label for="{prefix}all"> '
                  f"{html.escape(extras_label)}</label>") * bool(extras_label)
        self.parts.append(f"<figure>{switch}{_inline_svg(chart, prefix)}</figure>")


class Link(NamedTuple):
    """Ties a row to the parts of charts that have its key. Its first cell opens to `opened`."""

    key: str
    opened: Optional[Section] = None


def _row(cells: Sequence[str], align: str, link: Optional[Link], tag: str = "td") -> str:
    shown = [_element(tag, cell, _cell_class(cell, side)) for cell, side in zip(cells, align)]
    if link and link.opened:
        contents = "\n".join(link.opened.parts)
        shown[0] = (f'<td class="{_cell_class(cells[0], align[0])}"><details>'
                    f'{_element("summary", cells[0])}<div class="opened"><div>{contents}</div>'
                    "</div></details></td>")
    key = f' data-key="{html.escape(link.key)}"' if link else ""
    return f"<tr{key}>{''.join(shown)}</tr>"


class Page(Section):
    """On an explorable one, tables sort, and linked rows and parts of charts light each other."""

    def __init__(self, title: str, is_explorable: bool = False) -> None:
        super().__init__()
        self._title = title
        self._is_explorable = is_explorable
        self.heading(title, 1)

    def html(self) -> str:
        return "\n".join([
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            _element("title", self._title),
            f"<style>{_STYLE}{explore.STYLE * self._is_explorable}</style>\n</head>\n<body>",
            *self.parts,
            _element("footer", f"Made by hpcprobes {__version__}"),
            *[f"<script>{explore.SCRIPT}</script>"] * self._is_explorable,
            "</body>\n</html>\n",
        ])
