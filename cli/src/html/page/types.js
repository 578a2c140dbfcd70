// The shapes of the data. The Rust files one folder up write them.

/**
 * Stands before the rows of a file's kernels.
 * @typedef {{source: string, file: string, sameAs: ?string, error: ?string}} FileRow
 */

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} title
 * @property {string} path
 * @property {number} line
 * @property {string} outcome A key of `OUTCOMES`.
 * @property {boolean} guessed
 * @property {?string} approximation
 * @property {?number} seconds
 * @property {string} finding
 * @property {number} more
 * @property {string[]} codes
 * @property {[kind: string, cause: string][]} causes
 */

/**
 * A row, with where its details are. `group` is its repository, or its file in a report with none.
 * @typedef {Row & {id: number, chunk: number, position: number, origin: FileRow, group: string,
 *   definition: Definition, haystack?: string}} Instance
 */

/**
 * A kernel as it is written, with the worst outcome and the joined class of its instances.
 * @typedef {{group: string, outcome: string, approximation: string, instances: Instance[]}} Definition
 */

/** @typedef {{files: FileRow[], instances: Instance[], definitions: Definition[], hasSources: boolean}} Corpus */

/** @typedef {[key: string, sentences: string[]][]} Facts */

/**
 * @typedef {{verdicts: [check: string, verdict: string][], caveats: Facts, alarms: Alarm[],
 *   gaps: {cause: string, facts: Facts}[], facts: Facts}} Details
 */

/**
 * @typedef {{title: string, code: string, certainty: string, deeds: {text: string, place: ?string}[],
 *   snippets: Snippet[], picture: ?Picture, facts: Facts, diffs: [path: string, lines: string[]][]}} Alarm
 */

/** @typedef {{path: string, lines: {number: number, parts: [string, number[]][], sides: number[]}[]}} Snippet */

/** @typedef {{caption: string, columns: Column[], bands: Band[]}} Picture */
/** @typedef {{label: string, name: string, block: ?string, side: ?number, apart: boolean}} Column */
/** @typedef {{label: string, apart: boolean, outside: ?boolean, witnessed: boolean, marks: Mark[]}} Band */
/** @typedef {{column: number, side: number, glyph: string, verb: string, witnessed: boolean}} Mark */
