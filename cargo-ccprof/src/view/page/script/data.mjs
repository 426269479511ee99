// The data that `data.rs` embeds, and the stacks as a tree. Ids are indices; a parent precedes its children.

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} heading
 * @property {string} label A shorter one.
 * @property {string} meaning
 * @property {"time" | "bytes" | "byte_time" | "count"} unit
 * @property {boolean} is_sampled If so, it has a column `NAME_ticks` too.
 * @property {boolean} is_by_thread
 * @property {string[]} notes
 * @property {{quantum: number, drift: number, floor: number}} noise With two profiles, what chance can do.
 *
 * @typedef {{file: string, first_line: number, last_line: number, lines: string[]}} Source
 * @typedef {{name: string, crate: string | null, source: Source | null, only_in: "old" | "new" | null}} Frame
 *
 * @typedef {object} Part One thread's figures, or those of the heap, which belong to no thread.
 * @property {number | null} thread
 * @property {number[]} stacks Each as the step from the one before.
 * @property {Record<string, number[] | undefined>} columns
 *
 * @typedef {{from: number, to: number, thread: number, count: number}} BackEdge
 * @typedef {{function: string, file: string | null, line: number | null, text: string | null}} Place
 *
 * @typedef {object} Spot The part of a centre's cost that is known to arise at one place.
 * @property {number} frame
 * @property {number | null} thread
 * @property {number} place
 * @property {number | null} line The line of the centre that holds the place, or into which it was inlined.
 * @property {boolean} is_elsewhere Whether the place is outside the centre's own text.
 * @property {number} amount
 *
 * @typedef {{label: string, colour: string, stack: number | null, bytes: number[]}} Band
 * @typedef {{time_ns: number, live: number, highest: number, resident: number, holders: [number, number][]}} Census
 * @typedef {{time_ns: number, text: string}} Mark
 * @typedef {{name: string, title: string, censuses: Census[], bands: Band[], marks: Mark[], notes: string[]}} Chart
 *
 * @typedef {object} Data
 * @property {Metric[]} metrics
 * @property {Frame[]} frames
 * @property {string[]} threads
 * @property {number[]} stack_parents Each as the step from the one before. The root is its own parent.
 * @property {number[]} stack_frames
 * @property {Part[]} parts
 * @property {Part[] | null} old_parts Those of the older profile, on a page for two.
 * @property {BackEdge[]} back_edges
 * @property {number[]} inside_cycles
 * @property {Place[]} places
 * @property {Spot[]} ticks
 * @property {Spot[]} last_reads
 * @property {Chart[]} charts
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const IS_DIFF = data.old_parts !== null;
export const ROOT = 0;
export const frameOf = data.stack_frames;
export const parentOf = fromSteps(data.stack_parents);
export const STACKS = frameOf.length;
export const frameNamed = new Map(data.frames.map((frame, id) => [frame.name, id]));

/** The stacks that recursion came back to. */
export const reEntered = new Set(data.back_edges.map((edge) => edge.to));
/** The stacks whose inherited costs are lower bounds. */
export const insideCycle = new Set(data.inside_cycles);

export const childrenOf = grouped(parentOf, STACKS, 1);
export const stacksOf = grouped(frameOf, data.frames.length, 0);

/**
 * @param {number[]} steps
 * @returns {Uint32Array}
 */
export function fromSteps(steps) {
    const ids = new Uint32Array(steps.length);
    for (let at = 0, id = 0; at < steps.length; at++) {
        id += steps[at];
        ids[at] = id;
    }
    return ids;
}

/**
 * Gives a function from a key to the stacks, from `first` on, that have it.
 * @param {ArrayLike<number>} keyOf
 * @param {number} keys
 * @param {number} first
 * @returns {(key: number) => Uint32Array}
 */
function grouped(keyOf, keys, first) {
    const starts = new Uint32Array(keys + 1);
    for (let stack = first; stack < STACKS; stack++) starts[keyOf[stack] + 1]++;
    for (let key = 0; key < keys; key++) starts[key + 1] += starts[key];
    const next = starts.slice();
    const stacks = new Uint32Array(STACKS);
    for (let stack = first; stack < STACKS; stack++) stacks[next[keyOf[stack]]++] = stack;
    return (key) => stacks.subarray(starts[key], starts[key + 1]);
}

/**
 * The frames of a stack, the innermost first, without `MAIN` unless that is all.
 * @param {number} stack
 * @returns {number[]}
 */
export function framesUp(stack) {
    const frames = [frameOf[stack]];
    for (let above = parentOf[stack]; above !== ROOT; above = parentOf[above]) frames.push(frameOf[above]);
    return frames;
}

/**
 * Marks every ancestor of a marked stack.
 * @param {Uint8Array} marks
 * @returns {Uint8Array}
 */
export function markAncestors(marks) {
    for (let stack = STACKS - 1; stack > ROOT; stack--) marks[parentOf[stack]] |= marks[stack];
    return marks;
}
