// Builds elements. A string always becomes a text node, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  fill(node, children);
  return node;
}

/** @param {Element} node @param {Child[]} children */
function fill(node, children) {
  node.replaceChildren();
  for (const child of children) if (child) node.append(child);
}

/** @param {string} className @param {Child[]} children */
const span = (className, ...children) => element("span", { className }, ...children);

/** @param {string} className @param {Child[]} children */
const div = (className, ...children) => element("div", { className }, ...children);

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} number @param {string} noun */
const counted = (number, noun, plural = `${noun}s`) => `${NUMBERS.format(number)} ${number === 1 ? noun : plural}`;

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 0.9995) return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)}\u00a0ms`;
  return seconds < 3600 ? `${seconds.toFixed(1)}\u00a0s` : `${(seconds / 3600).toFixed(1)}\u00a0h`;
}

/** Sets what is between backticks as code. @param {string} sentence @returns {Child[]} */
function prose(sentence) {
  return sentence.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

/** @param {string} outcome */
function swatch(outcome) {
  return element("span", { className: `swatch ${outcome}`, ariaHidden: "true" }, OUTCOMES[outcome].glyph);
}

/** @param {string} outcome */
const badge = (outcome) => span("badge", swatch(outcome), OUTCOMES[outcome].label);

/** The number by which source, deeds and picture name a place of an alarm. @param {number} side */
const sideTag = (side) => span(`side side-${side}`, String(side + 1));

/**
 * Shows `size` items at a time in `list`, and buttons to turn the page in `footer`.
 * @template Item
 * @param {Item[]} items
 * @param {number} size
 * @param {(item: Item) => Child} draw
 * @param {Element} list
 * @param {Element} footer
 */
function paginate(items, size, draw, list, footer) {
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const range = span("range");
  let page = 0;
  /** @type {[string, string, () => number][]} */
  const moves = [
    ["«", "First page", () => 0],
    ["‹", "Previous page", () => Math.max(0, page - 1)],
    ["›", "Next page", () => Math.min(last, page + 1)],
    ["»", "Last page", () => last],
  ];
  const buttons = moves.map(([glyph, ariaLabel, to]) => element("button", { ariaLabel, onclick: turn(to) }, glyph));
  /** @param {() => number} to */
  function turn(to) {
    return () => {
      show(to());
      if (list.getBoundingClientRect().top < 0) list.parentElement?.scrollIntoView();
    };
  }
  /** @param {number} wanted */
  function show(wanted) {
    page = wanted;
    const shown = items.slice(page * size, (page + 1) * size);
    fill(list, shown.map(draw));
    const [from, to, all] = [page * size + 1, page * size + shown.length, items.length].map(NUMBERS.format);
    range.textContent = `${from}–${to} of ${all}`;
    // A button that was really disabled would lose the keyboard's focus.
    buttons.forEach((button, at) => (button.ariaDisabled = String(moves[at][2]() === page)));
  }
  show(0);
  fill(footer, [last > 0 && div("pager", ...buttons.slice(0, 2), range, ...buttons.slice(2))]);
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {number} size
 * @param {(item: Item) => Child} draw
 */
function paged(items, size, draw) {
  const [list, footer] = [div("list"), div("")];
  paginate(items, size, draw, list, footer);
  return [list, footer];
}
