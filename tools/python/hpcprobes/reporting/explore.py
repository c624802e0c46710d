"""The style and the script of a page that one can explore. The page is whole without the script."""

STYLE = """
tr.lit, tbody tr.lit:nth-child(even) { background: #fff3c4; }
svg .lit use, svg .lit > path { stroke: #000 !important; stroke-width: 2px !important; }
svg .lit text { font-weight: bold !important; }
svg .extra { visibility: hidden; pointer-events: none; }
svg .extra.lit, figure input:checked ~ svg .extra { visibility: visible; }
svg .extra.lit > path { stroke: #616e7c !important; stroke-width: 1px !important; }
svg [data-key], summary { cursor: pointer; }
summary { list-style-position: outside; margin-left: 1em; }
td.long:has(summary) { min-width: 20rem; }
figure label { font-size: 14px; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: 2px solid #0072b2; }
th[aria-sort=ascending] button::after { content: " \\25b4"; }
th[aria-sort=descending] button::after { content: " \\25be"; }
.opened { width: 0; }
.opened > div { width: min(58rem, 78vw); white-space: normal; margin: .4rem 0 .8rem; }
.opened p, .opened dl { margin: .5rem 0; }
pre { background: #fff; border: 1px solid #e4e7eb; padding: .5rem; overflow-x: auto;
  font-size: 13px; line-height: 1.35; margin: .5rem 0; }
"""

SCRIPT = r"""
const keyed = key => document.querySelectorAll(`[data-key="${key}"]`);
for (const element of document.querySelectorAll("[data-key]")) {
  const light = on => () => keyed(element.dataset.key).forEach(
    each => each.classList.toggle("lit", on));
  for (const name of ["mouseenter", "focusin"]) element.addEventListener(name, light(true));
  for (const name of ["mouseleave", "focusout"]) element.addEventListener(name, light(false));
  if (element.closest("svg")) element.addEventListener("click", () => {
    const row = [...keyed(element.dataset.key)].find(each => each.tagName == "TR");
    row?.querySelector("details")?.setAttribute("open", "");
    row?.scrollIntoView({block: "center"});
  });
}

// A number may have a mark before it, and a unit with an SI prefix after it.
function amount(text) {
  const found = text.replaceAll(",", "")
    .match(/(\d[\d.]*(?:e[-+]\d+)?)(?: ([numkMGTPE])(?=\w))?/);
  return found ? found[1] * 1000 ** ("num kMGTPE".indexOf(found[2] ?? " ") - 3) : -Infinity;
}

// A third click brings back the page's own order, which may be that of a tree.
for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies[0].rows], headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    const isNumber = heading.classList.contains("number");
    const orders = isNumber ? ["descending", "ascending"] : ["ascending", "descending"];
    const shown = cell => (cell.querySelector("summary") ?? cell).textContent;
    const text = row => shown(row.cells[column]);
    const compare = (a, b) => isNumber ? amount(text(a)) - amount(text(b)) || 0
      : text(a).trim().localeCompare(text(b).trim(), undefined, {numeric: true});
    button.addEventListener("click", () => {
      const order = orders[orders.indexOf(heading.getAttribute("aria-sort")) + 1];
      headings.forEach(each => each.removeAttribute("aria-sort"));
      if (order) heading.setAttribute("aria-sort", order);
      const sign = order == "ascending" ? 1 : order ? -1 : 0;
      table.tBodies[0].append(...[...rows].sort((a, b) => sign * compare(a, b)));
    });
  });
}
"""
