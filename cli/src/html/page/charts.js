// The totals, the charts and the list of errors.

const GROUPS_ON_A_PAGE = 12;
const CAUSES_ON_A_PAGE = 7;
const ERRORS_ON_A_PAGE = 20;

/** @param {Iterable<string>} keys */
function tally(keys) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** @param {string} a @param {string} b */
const compareText = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

/** @param {Corpus} corpus @param {boolean} withCopies */
function drawCharts(corpus, withCopies) {
  const definitions = corpus.definitions.filter((definition) => withCopies || !isCopy(definition));
  drawTotals(definitions);
  byId("groups-title").textContent = `Verdicts and CI/DI classes by ${corpus.hasSources ? "repository" : "file"}`;
  (byId("groups-order").onchange = () => drawGroups(definitions))();
  (byId("causes-level").onchange = () => drawCauses(definitions))();
  drawTimes(definitions.flatMap((definition) => definition.instances).filter(isTimed));
}

/** @param {Definition[]} definitions */
function drawTotals(definitions) {
  const counts = tally(definitions.map((definition) => definition.outcome));
  const totals = Object.entries(OUTCOMES).map(([outcome, { meaning }]) => {
    const count = counts.get(outcome) ?? 0;
    const percent = (100 * count) / definitions.length;
    return element(
      "button",
      { className: count ? "total" : "total zero", onclick: () => listOnly({ worst: outcome }) },
      badge(outcome),
      span("number", NUMBERS.format(count), count > 0 && span("share", ` ${percent.toFixed(percent < 1 ? 1 : 0)}%`)),
      span("meaning", meaning),
    );
  });
  fill(byId("totals"), totals);
}

/** @param {Definition[]} definitions */
function drawGroups(definitions) {
  /** @type {Map<string, Definition[]>} */
  const members = new Map();
  for (const definition of definitions) {
    if (!members.get(definition.group)?.push(definition)) members.set(definition.group, [definition]);
  }
  /** @param {string} name @param {Definition[]} all */
  const summarise = (name, all) => ({
    name,
    size: all.length,
    outcomes: tally(all.map((definition) => definition.outcome)),
    classes: tally(all.map((definition) => definition.approximation)),
  });
  const groups = [...members].map(([name, all]) => summarise(name, all));
  /** @type {Record<string, (group: typeof groups[0]) => number>} */
  const weights = {
    kernels: ({ size }) => size,
    defects: ({ outcomes }) => (outcomes.get("true") ?? 0) + (outcomes.get("confirmed") ?? 0),
    unknown: ({ outcomes }) => outcomes.get("unknown") ?? 0,
    name: () => 0,
  };
  const weight = weights[control("groups-order").value];
  groups.sort((a, b) => weight(b) - weight(a) || compareText(a.name, b.name));
  /** @param {typeof groups[0]} group */
  const draw = ({ name, size, outcomes, classes }) =>
    div(
      name ? "group" : "group whole",
      element(
        "button",
        { className: "name", title: name, onclick: () => listOnly({ group: name }) },
        span("text", element("bdi", {}, name || "all")),
        span("size", NUMBERS.format(size)),
      ),
      stack(name, "worst", Object.keys(OUTCOMES), outcomes),
      stack(name, "joined", CLASSES, classes),
    );
  const classKeys = CLASSES.map((name) => span("badge", span(`swatch ${name}`), name));
  fill(byId("legends"), [span(""), div("legend", ...Object.keys(OUTCOMES).map(badge)), div("legend", ...classKeys)]);
  const whole = groups.length > 1 && draw(summarise("", definitions));
  fill(byId("groups-chart"), [whole, ...paged(groups, GROUPS_ON_A_PAGE, draw)]);
  byId("groups").hidden = groups.length === 0;
}

/**
 * A bar of shares. Each part has a sign beside its colour.
 * @param {string} group
 * @param {string} filter
 * @param {string[]} keys
 * @param {Map<string, number>} counts
 */
function stack(group, filter, keys, counts) {
  const parts = keys.map((key) => {
    const count = counts.get(key);
    if (!count) return null;
    const title = `${group || "all"}: ${NUMBERS.format(count)} ${OUTCOMES[key]?.label ?? key}`;
    const part = element(
      "button",
      { className: `part ${key}`, title, ariaLabel: title, onclick: () => listOnly({ group, [filter]: key }) },
      span("", OUTCOMES[key]?.glyph ?? key),
      span("", NUMBERS.format(count)),
    );
    part.style.flexGrow = String(count);
    return part;
  });
  return div(`stack ${filter}`, ...parts);
}

/** @param {Child[]} label @param {number} count @param {number} most @param {View} filters */
function bar(label, count, most, filters) {
  const length = span("length");
  length.style.width = count ? `max(2px, ${(100 * count) / most}%)` : "0";
  const parts = [span("label", ...label), span("track", length), span("size", NUMBERS.format(count))];
  return element("button", { className: "bar", onclick: () => listOnly(filters) }, ...parts);
}

/** @param {Definition[]} definitions */
function drawCauses(definitions) {
  const level = control("causes-level").value;
  /** @param {Instance} instance */
  const keysOf = (instance) => instance.causes.map((cause) => (level === "kind" ? cause[0] : cause.join(": ")));
  const counts = tally(definitions.flatMap((definition) => [...new Set(definition.instances.flatMap(keysOf))]));
  const causes = [...counts].sort((a, b) => b[1] - a[1] || compareText(a[0], b[0]));
  const bars = paged(causes, CAUSES_ON_A_PAGE, ([key, count]) => {
    const [kind, ...cause] = key.split(": ");
    return bar([span("tag", kind), " ", cause.join(": ")], count, causes[0][1], { [level]: key });
  });
  const remark = causes.length
    ? "Kernels with a check that is unknown; one may have several causes. Names and numbers are replaced by “…”."
    : "No check of any kernel is unknown.";
  fill(byId("causes-chart"), [...bars, element("p", { className: "remark" }, remark)]);
}

/** @param {Instance[]} timed */
function drawTimes(timed) {
  const times = Float64Array.from(timed, (instance) => instance.seconds ?? 0).sort();
  const counts = TIME_LIMITS.map(() => 0);
  for (const seconds of times) counts[timeBar(seconds)]++;
  const bars = counts.map((count, at) => {
    const time = timeLabel(at);
    return times.length > 0 && bar([time], count, Math.max(...counts), { time, sort: "-time" });
  });
  /** @param {number} share */
  const quantile = (share) => duration(times[Math.ceil(share * times.length) - 1]);
  const remark = times.length
    ? `Over the ${counted(times.length, "instance")} that had an analysis of their own: median ${quantile(0.5)}, ` +
      `95% within ${quantile(0.95)}, slowest ${quantile(1)}, ${duration(times.reduce((a, b) => a + b))} in all.`
    : "The report has no timings; `--timings` records them.";
  fill(byId("times-chart"), [...bars, element("p", { className: "remark" }, ...prose(remark))]);
}

/** @param {FileRow[]} failed */
function drawErrors(failed) {
  byId("errors").hidden = failed.length === 0;
  byId("errors-title").textContent = counted(failed.length, "error");
  const errors = paged(failed, ERRORS_ON_A_PAGE, ({ source, file, error }) =>
    div("error", element("strong", {}, [source, file].filter(Boolean).join(": ")), div("", ...prose(error ?? ""))),
  );
  fill(byId("errors-list"), errors);
}
