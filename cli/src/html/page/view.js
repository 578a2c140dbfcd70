// What is shown is kept in the URL's fragment, so that a link and the Back button both restore it.

/** @typedef {Record<string, string>} View */

/** @returns {View} */
const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Leaves out what is empty. @param {View} view */
const linkTo = (view) => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;

/** @param {View} changes */
function changeView(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", linkTo({ ...currentView(), ...changes }));
  dispatchEvent(new Event("hashchange"));
}

/** Shows the table with these filters alone. @param {View} filters */
function listOnly(filters) {
  const view = currentView();
  const cleared = Object.fromEntries(Object.keys(view).map((key) => [key, ""]));
  changeView({ ...cleared, copies: view.copies ?? "", ...filters });
  goToTable();
}

function goToTable() {
  byId("kernels-title").focus({ preventScroll: true });
  byId("kernels").scrollIntoView();
}

/**
 * For each key of a view, which instances it keeps. One that has no control of its own is shown as a chip.
 * @type {Record<string, {keeps: (value: string) => (it: Instance) => boolean, chip?: (value: string) => string}>}
 */
const FILTERS = {
  copies: { keeps: () => (it) => !isCopy(it.definition) },
  outcome: { keeps: (value) => (it) => it.outcome === value },
  class: { keeps: (value) => (it) => (it.approximation ?? NO_CLASS) === value },
  code: { keeps: (value) => (it) => it.codes.includes(value) },
  guessed: { keeps: (value) => (it) => it.guessed === (value === "yes") },
  group: { keeps: (value) => (it) => it.group === value, chip: (value) => `in ${value}` },
  worst: {
    keeps: (value) => (it) => it.outcome === value && it.definition.outcome === value,
    chip: (value) => `worst verdict: ${OUTCOMES[value]?.label ?? value}`,
  },
  joined: { keeps: (value) => (it) => it.definition.approximation === value, chip: (value) => `class: ${value}` },
  kind: { keeps: (value) => (it) => it.causes.some(([kind]) => kind === value), chip: (value) => `gap: ${value}` },
  cause: {
    keeps: (value) => (it) => it.causes.some((cause) => cause.join(": ") === value),
    chip: (value) => value,
  },
  time: {
    keeps: (value) => (it) => isTimed(it) && timeLabel(timeBar(it.seconds ?? 0)) === value,
    chip: (value) => `time: ${value}`,
  },
  q: {
    keeps(value) {
      const words = value.toLowerCase().split(/\s+/);
      return (it) => words.every((word) => haystack(it).includes(word));
    },
  },
};

/** A copy took no time of its own. @param {Instance} instance */
const isTimed = (instance) => instance.seconds !== null && !instance.origin.sameAs;

/** @param {Instance} it */
function haystack(it) {
  return (it.haystack ??= `${it.title}\n${placeOf(it)}\n${it.finding.replaceAll("`", "")}`.toLowerCase());
}

/** @param {Instance} it */
const placeOf = (it) => `${it.origin.source ? `${it.origin.source}: ` : ""}${it.path}:${it.line}`;
