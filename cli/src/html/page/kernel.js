// The dialog of one instance: its verdicts, alarms and gaps.

/** The later alarms are built when they are opened. */
const ALARMS_OPEN = 3;

const dialog = /** @type {HTMLDialogElement} */ (byId("kernel"));

/** @param {Instance} instance @param {Details} details */
function drawKernel(instance, { verdicts, caveats, alarms, gaps, facts }) {
  const { file, sameAs } = instance.origin;
  /** @type {[string, string | false | null][]} */
  const whereabouts = [
    ["class", instance.approximation],
    ["checked in", file !== instance.path && file],
    ["copy of", sameAs],
  ];
  const known = whereabouts.flatMap(([key, value]) => /** @type {Facts} */ (value ? [[key, [value]]] : []));
  const title = element("h2", { id: "kernel-title" }, instance.title);
  const close = element("button", { className: "close", ariaLabel: "Close", onclick: () => dialog.close() }, "×");
  const gapList = paged(gaps, 20, (gap) =>
    div("gap", element("h3", {}, badge("unknown"), ": ", ...prose(gap.cause)), factList(gap.facts)),
  );
  const body = div(
    "content",
    div("verdicts", ...verdicts.map(([check, verdict]) => span("check", `${check} `, badge(verdict)))),
    factList(caveats),
    ...alarms.map((alarm, at) => alarmSection(alarm, at < ALARMS_OPEN)),
    ...gapList,
    div("about", factList([...facts, ...known])),
  );
  fill(dialog, [element("header", {}, div("", title, div("place", placeOf(instance))), close), body]);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  close.focus();
  revealMarks(dialog);
}

/** On a narrow screen, a listing or a picture may have its point out of sight. @param {Element} within */
function revealMarks(within) {
  for (const frame of within.querySelectorAll(".scroll")) {
    const [mark, visible] = [frame.querySelector("mark, .ringed"), frame].map((it) => it?.getBoundingClientRect());
    if (mark && visible && mark.left > visible.right - 40) frame.scrollLeft = mark.left - visible.x - visible.width / 2;
  }
}

/** @param {Facts} facts */
function factList(facts) {
  const entries = facts.flatMap(([key, sentences]) => [
    element("dt", {}, key),
    ...sentences.map((text) =>
      key === "repeat" ? element("dd", { className: "command" }, text) : element("dd", {}, ...prose(text)),
    ),
  ]);
  return facts.length > 0 && element("dl", {}, ...entries);
}

/** @param {Alarm} alarm @param {boolean} open */
function alarmSection(alarm, open) {
  const summary = element("summary", {}, swatch(alarm.certainty), " ", ...prose(alarm.title), span("tag", alarm.code));
  const section = element("details", { className: "alarm", open }, summary);
  const build = () => {
    const deeds = alarm.deeds.map(({ text, place }, side) =>
      element("li", {}, sideTag(side), span("", text, place && span("place", ` ${place}`))),
    );
    const picture = alarm.picture && drawPicture(alarm.picture);
    const parts = [...alarm.snippets.map(snippet), picture, factList(alarm.facts), ...alarm.diffs.map(diff)];
    section.append(div("", element("ul", { className: "deeds" }, ...deeds), ...parts));
    revealMarks(section);
  };
  if (open) build();
  else section.addEventListener("toggle", build, { once: true });
  return section;
}

/** @param {string} className @param {string} path @param {Child[]} lines */
function listing(className, path, lines) {
  const text = element("pre", { className: "scroll", tabIndex: 0 }, div("lines", ...lines));
  return element("figure", { className: `listing ${className}` }, element("figcaption", {}, path), text);
}

/** @param {Snippet} snippet */
function snippet({ path, lines }) {
  const drawn = lines.map(({ number, parts, sides }) => {
    const code = parts.map(([text, covering]) =>
      covering.length ? element("mark", { className: covering.map((side) => `at-${side}`).join(" ") }, text) : text,
    );
    return div("line", span("sides", ...sides.map(sideTag)), span("number", String(number)), span("", ...code));
  });
  return listing("source", path, drawn);
}

/** @param {[string, string[]]} change */
function diff([path, lines]) {
  /** @type {Record<string, string>} */
  const kinds = { "+": "added", "-": "removed", "@": "hunk" };
  return listing("diff", path, lines.map((line) => div(`line ${kinds[line[0]] ?? ""}`, line || " ")));
}
