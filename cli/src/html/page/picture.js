// Threads against addresses. It is a table, so that a screen reader can follow it.

/** @param {Picture} picture */
function drawPicture({ caption, columns, bands }) {
  const turned = columns.length > 8 && columns.some((column) => column.label.length > 2);
  const threads = columns.map((column) => {
    const className = flags({ apart: column.apart, witness: column.side !== null });
    return element("th", { scope: "col", className, title: column.name }, span(flags({ turned }), column.label));
  });
  const head = [columns[0].block && blockHeadings(columns), element("tr", {}, corner("thread"), ...threads)];
  const rows = bands.map((band, at) => bandRow(band, columns, bands[at - 1]));
  const table = element("table", {}, element("thead", {}, ...head), element("tbody", {}, ...rows));
  const frame = element("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "Picture" }, table);
  const explanation = element("figcaption", {}, legendOf(columns, bands), caption);
  return element("figure", { className: "picture" }, frame, explanation);
}

/** The names of the classes that apply. @param {Record<string, ?boolean>} classes */
const flags = (classes) => Object.keys(classes).filter((name) => classes[name]).join(" ");

/** @param {string} text */
const corner = (text) => element("th", { scope: "row", className: "corner" }, text);

/** @param {Column[]} columns */
function blockHeadings(columns) {
  const counts = tally(columns.map((column) => column.block ?? ""));
  const headings = [...counts].map(([block, colSpan], at) =>
    element("th", { scope: "colgroup", colSpan, className: at ? "block apart" : "block" }, block),
  );
  return element("tr", {}, corner("block"), ...headings);
}

/** @param {Band} band @param {Column[]} columns @param {Band | undefined} previous */
function bandRow(band, columns, previous) {
  const cells = columns.map((column) => element("td", { className: flags({ apart: column.apart }) }));
  for (const { column, side, glyph, verb, witnessed } of band.marks) {
    const title = `${columns[column].name} ${verb}: ${band.label}, at place ${side + 1}`;
    const className = `side side-${side}${witnessed ? " ringed" : ""}`;
    cells[column].append(element("span", { className, title, ariaLabel: title, role: "img" }, glyph));
  }
  const startsZone = band.outside !== null && band.outside !== previous?.outside;
  const zone = element("td", { className: "zone" }, startsZone && (band.outside ? "outside the array" : "the array"));
  const className = flags({ witnessed: band.witnessed, outside: band.outside, below: band.apart });
  const label = element("th", { scope: "row", title: band.label }, band.label);
  return element("tr", { className }, label, ...cells, band.outside !== null && zone);
}

/** @param {Column[]} columns @param {Band[]} bands */
function legendOf(columns, bands) {
  const marks = bands.flatMap((band) => band.marks).sort((a, b) => a.side - b.side);
  const kinds = new Map(marks.map((mark) => [`${mark.side}${mark.glyph}`, mark]));
  const keys = [...kinds.values()].map(({ side, glyph, verb }) =>
    span("badge", span(`side side-${side}`, glyph), `${verb} at ${side + 1}`),
  );
  const hasBreak = [...columns, ...bands].some((it) => it.apart);
  return div("legend", ...keys, hasBreak && span("badge", span("break"), "threads or elements left out"));
}
