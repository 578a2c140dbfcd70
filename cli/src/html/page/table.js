// The table of instances. Only one page of it is ever in the document.

const ROWS_ON_A_PAGE = 50;

/** @type {Record<string, {heading: string, key: (instance: Instance) => string | number}>} */
const COLUMNS = {
  verdict: { heading: "Verdict", key: (it) => RANKS[it.outcome] },
  kernel: { heading: "Kernel", key: (it) => it.title.toLowerCase() },
  place: { heading: "Place", key: (it) => `${it.origin.source}\n${it.path}\n${String(it.line).padStart(10)}` },
  finding: { heading: "Finding", key: (it) => it.finding },
  class: { heading: "Class", key: (it) => CLASSES.indexOf(it.approximation ?? NO_CLASS) },
  time: { heading: "Time", key: (it) => it.seconds ?? -1 },
};

const filterControls = () => /** @type {HTMLInputElement[]} */ ([...byId("filters").children]);

/** @param {Corpus} corpus */
function prepareTable({ instances }) {
  /** @type {Record<string, string[]>} */
  const choices = {
    outcome: Object.keys(OUTCOMES),
    class: CLASSES,
    code: [...new Set(instances.flatMap((instance) => instance.codes))].sort(),
  };
  for (const input of filterControls()) {
    input.append(...(choices[input.name] ?? []).map((value) => new Option(OUTCOMES[value]?.label ?? value, value)));
    input.oninput = () => changeView({ [input.name]: input.value }, { replace: input.type === "search" });
  }
  const headings = Object.entries(COLUMNS).map(([name, { heading }]) => {
    const onclick = () => changeView({ sort: sortOf(currentView()).order === name ? `-${name}` : name });
    return element("th", { scope: "col", className: name }, element("button", { onclick }, heading));
  });
  fill(byId("columns"), headings);
  byId("kernels").classList.toggle("untimed", instances.every((instance) => instance.seconds === null));
}

/** @param {View} view */
function sortOf({ sort = "" }) {
  const order = Object.hasOwn(COLUMNS, sort.replace(/^-/, "")) ? sort : "verdict";
  return { order, column: order.replace(/^-/, ""), sign: order.startsWith("-") ? -1 : 1 };
}

/** Typing in the search box must not sort again. @type {{order: string, instances: Instance[]}} */
let lastSorted = { order: "", instances: [] };

/** @param {Instance[]} instances @param {View} view */
function sorted(instances, view) {
  const { order, column, sign } = sortOf(view);
  if (lastSorted.order !== order) {
    const keyed = instances.map((instance) => ({ instance, key: COLUMNS[column].key(instance) }));
    keyed.sort((a, b) => (a.key < b.key ? -sign : a.key > b.key ? sign : 0));
    lastSorted = { order, instances: keyed.map(({ instance }) => instance) };
  }
  return lastSorted.instances;
}

/** @param {Corpus} corpus @param {View} view */
function drawTable({ instances }, view) {
  const active = Object.keys(FILTERS).filter((name) => view[name]);
  const tests = active.map((name) => FILTERS[name].keeps(view[name]));
  const kept = sorted(instances, view).filter((instance) => tests.every((keeps) => keeps(instance)));
  const kernels = new Set(kept.map((instance) => instance.definition)).size;
  byId("count").textContent = kept.length
    ? `${counted(kept.length, "instance")} of ${counted(kernels, "kernel")}`
    : "No kernel matches";
  for (const input of filterControls()) input.value = view[input.name] ?? "";
  const { column, sign } = sortOf(view);
  for (const heading of byId("columns").children) {
    heading.ariaSort = heading.className !== column ? null : sign > 0 ? "ascending" : "descending";
  }
  fill(byId("chips"), active.map((name) => chip(name, view[name])));
  paginate(kept, ROWS_ON_A_PAGE, (instance) => tableRow(instance, view), byId("rows"), byId("pages"));
}

/** @param {string} name @param {string} value */
function chip(name, value) {
  const text = FILTERS[name].chip?.(value);
  const onclick = () => {
    changeView({ [name]: "" });
    goToTable();
  };
  return text && element("button", { className: "chip", ariaLabel: `Remove the filter ${text}`, onclick }, `${text} ×`);
}

/** @param {Instance} it @param {View} view */
function tableRow(it, view) {
  const link = element("a", { href: linkTo({ ...view, kernel: String(it.id) }), title: it.title }, it.title);
  /** @type {Record<string, Child[]>} */
  const cells = {
    verdict: [badge(it.outcome)],
    kernel: [link, it.guessed && span("tag", "guessed"), it.origin.sameAs && span("tag", "copy")],
    place: [it.origin.source && div("source", it.origin.source), `${it.path}:${it.line}`],
    finding: [...prose(it.finding), it.more > 0 && span("more", ` and ${NUMBERS.format(it.more)} more`)],
    class: [it.approximation],
    time: [it.seconds !== null && duration(it.seconds)],
  };
  return element("tr", {}, ...Object.keys(COLUMNS).map((name) => element("td", { className: name }, ...cells[name])));
}
