// What the reader has chosen. It lives in the URL's fragment, by name, so that a link outlasts a new run.

import { data, frameNamed } from "./data.mjs";

/** @import { Metric } from "./data.mjs" */

/** The empty string is always the default. */
const DEFAULTS = {
    view: "",
    metric: "",
    thread: "",
    search: "",
    inverted: "",
    /** The centre whose stacks are merged into the root of the graph and the tree. */
    merged: "",
    /** The names on the way to the box that fills the graph, a line each. */
    zoom: "",
    centre: "",
    /** A column's key, after `-` if the order is reversed. */
    sort: "",
    chart: "",
    /** A moment of the chart, in nanoseconds. */
    at: "",
    theme: "",
};

/** @typedef {typeof DEFAULTS} State */

export const state = { ...DEFAULTS };

let onChange = () => {};

/**
 * Calls `render` now and after every change, whether by a control, a link or the browser's history.
 * @param {() => void} render
 * @returns {void}
 */
export function follow(render) {
    const readUrl = () => {
        const parameters = new URLSearchParams(location.hash.slice(1));
        for (const key of /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS))) {
            state[key] = parameters.get(key) ?? "";
        }
        render();
    };
    onChange = render;
    window.addEventListener("hashchange", readUrl);
    readUrl();
}

/**
 * @param {Partial<State>} changes
 * @returns {string}
 */
export function link(changes) {
    const chosen = Object.entries({ ...state, ...changes }).filter(([, value]) => value !== "");
    return `#${new URLSearchParams(chosen)}`.replaceAll("%3A", ":");
}

/**
 * A step that the browser's Back undoes.
 * @param {Partial<State>} changes
 * @returns {void}
 */
export function go(changes) {
    if (link(changes) !== link({})) history.pushState(null, "", link(changes));
    Object.assign(state, changes);
    onChange();
}

/**
 * A change that is too small for the history, such as a letter of a search.
 * @param {Partial<State>} changes
 * @returns {void}
 */
export function adjust(changes) {
    Object.assign(state, changes);
    onChange();
    history.replaceState(null, "", link({}));
}

/** @returns {{key: keyof State, kind: string}[]} The choices that name something which this page lacks. */
export function strayChoices() {
    /** @type {{key: keyof State, kind: string, exists: boolean}[]} */
    const choices = [
        { key: "thread", kind: "thread", exists: chosenThread() !== null },
        { key: "metric", kind: "metric", exists: data.metrics.some((metric) => metric.name === state.metric) },
        { key: "centre", kind: "centre", exists: frameNamed.has(state.centre) },
        { key: "merged", kind: "centre to merge", exists: mergedFrame() !== null },
    ];
    return choices.filter(({ key, exists }) => state[key] !== "" && !exists);
}

/** @returns {number | null} `null` for all threads. */
export function chosenThread() {
    const thread = data.threads.indexOf(state.thread);
    return thread < 0 ? null : thread;
}

/** @returns {Metric[]} Those that the choice of thread allows. */
export function availableMetrics() {
    return data.metrics.filter((metric) => metric.is_by_thread || chosenThread() === null);
}

/** @returns {Metric} */
export function chosenMetric() {
    const metrics = availableMetrics();
    return metrics.find((metric) => metric.name === state.metric) ?? metrics[0] ?? data.metrics[0];
}

/** @returns {number | null} */
export function mergedFrame() {
    return frameNamed.get(state.merged) ?? null;
}
