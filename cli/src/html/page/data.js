// Reads the chunks, and gathers instances into the kernels that the charts count.

/** The worst first. @type {Record<string, {label: string, glyph: string, meaning: string}>} */
const OUTCOMES = {
  true: { label: "true", glyph: "✗", meaning: "a defect, whatever memory holds" },
  confirmed: { label: "confirmed", glyph: "!", meaning: "a defect, reproduced on the CPU" },
  potential: { label: "potential", glyph: "?", meaning: "neither excluded nor reproduced" },
  unknown: { label: "unknown", glyph: "–", meaning: "a gap, or a spent budget" },
  "safe-if": { label: "safe if", glyph: "~", meaning: "proved under an inferred precondition" },
  guess: { label: "proved for a guess", glyph: "≈", meaning: "the template arguments are guessed" },
  proved: { label: "proved", glyph: "✓", meaning: "under the stated assumptions" },
};
const RANKS = Object.fromEntries(Object.keys(OUTCOMES).map((outcome, rank) => [outcome, rank]));

const NO_CLASS = "none";
const CLASSES = ["CIDI", "CDDI", "CIDD", "CDDD", NO_CLASS];

/** The upper ends of the bars of time, in seconds. */
const TIME_LIMITS = [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, Infinity];

/** @param {number} seconds */
const timeBar = (seconds) => TIME_LIMITS.findIndex((limit) => seconds < limit);

/** @param {number} bar */
function timeLabel(bar) {
  const [from, to] = [TIME_LIMITS[bar - 1], TIME_LIMITS[bar]].map((it) => (it < 1 ? `${it * 1000} ms` : `${it} s`));
  return bar === 0 ? `under ${to}` : bar === TIME_LIMITS.length - 1 ? `${from} or more` : `${from} – ${to}`;
}

/** @param {Element} chunk @returns {Promise<any[]>} */
function unpack(chunk) {
  const text = atob(chunk.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const gunzip = new DecompressionStream("gzip");
  const writer = gunzip.writable.getWriter();
  // The reader reports any failure.
  Promise.allSettled([writer.write(bytes), writer.close()]);
  return new Response(gunzip.readable).json();
}

/** @returns {Promise<Corpus>} */
async function readCorpus() {
  /** @type {(FileRow | Row)[][]} */
  const chunks = await Promise.all([...document.querySelectorAll("script.rows")].map(unpack));
  const files = chunks.flat().filter((row) => "file" in row);
  const hasSources = files.some((file) => file.source);
  /** @type {Instance[]} */
  const instances = [];
  /** @type {Map<string, Definition>} */
  const definitions = new Map();
  let origin = files[0];
  chunks.forEach((rows, chunk) => {
    let position = 0;
    for (const row of rows) {
      if ("file" in row) {
        origin = row;
        continue;
      }
      const group = hasSources ? origin.source : row.path;
      const key = `${origin.source}\n${row.path}\n${row.line}\n${row.name}`;
      const definition = definitions.get(key) ?? { group, outcome: "proved", approximation: NO_CLASS, instances: [] };
      definitions.set(key, definition);
      const id = instances.length + 1;
      const instance = Object.assign(row, { id, chunk, position: position++, origin, group, definition });
      instances.push(instance);
      absorb(definition, instance);
    }
  });
  return { files, instances, definitions: [...definitions.values()], hasSources };
}

/** @param {Definition} definition @param {Instance} instance */
function absorb(definition, instance) {
  definition.instances.push(instance);
  if (RANKS[instance.outcome] < RANKS[definition.outcome]) definition.outcome = instance.outcome;
  const [known, own] = [definition.approximation, instance.approximation];
  if (!own || own === known) return;
  if (known === NO_CLASS || known === "CIDI") definition.approximation = own;
  else if (own !== "CIDI") definition.approximation = "CDDD";
}

/** @param {Definition} definition */
const isCopy = (definition) => definition.instances.every((instance) => instance.origin.sameAs);

/** @param {Instance} instance @returns {Promise<Details>} */
async function readDetails(instance) {
  return (await unpack(document.querySelectorAll("script.details")[instance.chunk]))[instance.position];
}
