// One metric's figures for every stack and centre, in the chosen thread.

import { STACKS, ROOT, data, frameOf, fromSteps, markAncestors, parentOf } from "./data.mjs";
import { cached, latest } from "./memo.mjs";
import { chosenMetric, chosenThread } from "./state.mjs";

/** @import { Metric, Part } from "./data.mjs" */

/**
 * @typedef {object} Figure
 * @property {number} value
 * @property {number} ticks
 * @property {number} old
 * @property {number} oldTicks
 * @property {number} weight The width in a graph: the value, or with two profiles each stack's larger one.
 *
 * @typedef {Record<keyof Figure, Float64Array>} Columns
 * @typedef {{individual: Columns, inherited: Columns}} Costs
 * @typedef {Costs & {metric: Metric, total: Figure, byCentre: () => Costs}} Measure
 */

const NOTHING = new Float64Array(STACKS);

/**
 * @param {Part[]} parts
 * @param {number | null} thread
 * @returns {Part[]}
 */
function partsOf(parts, thread) {
    return parts.filter((part) => thread === null || part.thread === thread);
}

/**
 * @param {Part[]} parts
 * @param {string} name
 * @returns {Float64Array}
 */
function columnOf(parts, name) {
    let sums = NOTHING;
    for (const part of parts) {
        const values = part.columns[name];
        if (!values) continue;
        if (sums === NOTHING) sums = new Float64Array(STACKS);
        const stacks = fromSteps(part.stacks);
        for (let row = 0; row < values.length; row++) sums[stacks[row]] += values[row];
    }
    return sums;
}

/**
 * Columns that are one array stay one, which spares a large profile most of the work.
 * @param {Columns} columns
 * @param {(column: Float64Array) => Float64Array} change
 * @returns {Columns}
 */
function mapColumns({ value, ticks, old, oldTicks, weight }, change) {
    const once = cached(change);
    return { value: once(value), ticks: once(ticks), old: once(old), oldTicks: once(oldTicks), weight: once(weight) };
}

/**
 * @param {Float64Array} individual
 * @returns {Float64Array}
 */
function inherit(individual) {
    if (individual === NOTHING) return NOTHING;
    const sums = individual.slice();
    for (let stack = STACKS - 1; stack > ROOT; stack--) sums[parentOf[stack]] += sums[stack];
    return sums;
}

/**
 * Nothing is counted twice, because a centre appears at most once in a stack.
 * @param {Float64Array} byStack
 * @returns {Float64Array}
 */
function sumByFrame(byStack) {
    const sums = new Float64Array(data.frames.length);
    for (let stack = 0; stack < STACKS; stack++) sums[frameOf[stack]] += byStack[stack];
    return sums;
}

/**
 * @param {Metric} metric
 * @param {number | null} thread
 * @returns {Measure}
 */
function makeMeasure(metric, thread) {
    const [parts, oldParts] = [partsOf(data.parts, thread), partsOf(data.old_parts ?? [], thread)];
    const [value, old] = [columnOf(parts, metric.name), columnOf(oldParts, metric.name)];
    const individual = {
        value,
        ticks: columnOf(parts, `${metric.name}_ticks`),
        old,
        oldTicks: columnOf(oldParts, `${metric.name}_ticks`),
        weight: old === NOTHING ? value : value.map((figure, stack) => Math.max(figure, old[stack])),
    };
    const inherited = mapColumns(individual, inherit);
    const byCentre = latest(() => ({
        individual: mapColumns(individual, sumByFrame),
        inherited: mapColumns(inherited, sumByFrame),
    }));
    return { metric, individual, inherited, total: sum(inherited, [ROOT]), byCentre };
}

const measuresIn = latest((/** @type {number | null} */ thread) =>
    cached((/** @type {Metric} */ metric) => makeMeasure(metric, thread)),
);

/**
 * @param {Metric} metric
 * @returns {Measure}
 */
export function measureOf(metric = chosenMetric()) {
    return measuresIn(chosenThread())(metric);
}

/**
 * @param {Columns} columns
 * @param {Iterable<number>} ids
 * @returns {Figure}
 */
export function sum(columns, ids) {
    const figure = { value: 0, ticks: 0, old: 0, oldTicks: 0, weight: 0 };
    for (const id of ids) {
        figure.value += columns.value[id];
        figure.ticks += columns.ticks[id];
        figure.old += columns.old[id];
        figure.oldTicks += columns.oldTicks[id];
        figure.weight += columns.weight[id];
    }
    return figure;
}

const reachedBy = latest((/** @type {number | null} */ thread) => {
    const marks = new Uint8Array(STACKS);
    if (thread === null) return marks.fill(1);
    for (const part of partsOf([...data.parts, ...(data.old_parts ?? [])], thread)) {
        for (const stack of fromSteps(part.stacks)) marks[stack] = 1;
    }
    return markAncestors(marks);
});

/** @returns {Uint8Array} For each stack, whether the chosen thread did anything in it or below it. */
export function reachedStacks() {
    return reachedBy(chosenThread());
}
