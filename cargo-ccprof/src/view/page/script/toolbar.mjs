// The choice of metric and thread, the search, and the shape of the tree.

import { data } from "./data.mjs";
import { fill, html, onKey, one } from "./dom.mjs";
import { inWords, noteLabel } from "./labels.mjs";
import { measureOf, sum } from "./measure.mjs";
import { currentMatches } from "./search.mjs";
import { adjust, availableMetrics, chosenMetric, chosenThread, go, link, mergedFrame, state, strayChoices } from "./state.mjs";
import { counted } from "./units.mjs";

/** @import { Metric } from "./data.mjs" */

const metricButtons = data.metrics.map((metric) => {
    const attributes = { title: metric.meaning, "data-metric": metric.name, click: () => go({ metric: metric.name }) };
    return { metric, button: html("button", attributes, metric.label) };
});

const threadChoice = html(
    "select",
    { "aria-label": "Thread", change: () => go({ thread: threadChoice.value }) },
    html("option", { value: "" }, "All threads"),
    ...[...data.threads].sort().map((name) => html("option", { value: name }, name)),
);

/** @type {HTMLInputElement} */
export const searchBox = html("input", {
    type: "search",
    placeholder: "Search: text or /regex/",
    "aria-label": "Search",
    spellcheck: "false",
    input: () => adjust({ search: searchBox.value }),
    keydown: (event) => onKey(event, { Enter: focusView, ArrowDown: focusView, Escape: clearSearch }),
});

const invertButton = html("button", { class: "button", title: "From callees to callers", click: invert }, "Invert");
const mergedButton = html("button", { class: "button chip", click: () => go({ merged: "", zoom: "" }) });
const matchSummary = html("output", { class: "matched" });
const metricNotes = html("div", { class: "metric-notes" });

/** @returns {void} */
export function focusView() {
    const view = one(".view:not([hidden])");
    const target = view.querySelector("[tabindex]") ?? view;
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

/** @returns {void} */
function clearSearch() {
    adjust({ search: "" });
    focusView();
}

/** @returns {void} */
export function invert() {
    go({ inverted: state.inverted ? "" : "yes", zoom: "" });
}

/**
 * @param {number} step
 * @returns {void}
 */
export function stepMetric(step) {
    const metrics = availableMetrics();
    go({ metric: metrics.at((metrics.indexOf(chosenMetric()) + step) % metrics.length)?.name ?? "" });
}

/** @returns {string} */
function matchesInWords() {
    const matches = currentMatches();
    if (!matches) return "";
    if (matches.fault !== null) return `Not a regular expression: ${matches.fault.toLowerCase()}`;
    const centres = matches.frames.filter(Boolean).length;
    if (centres === 0) return "No centre matches";
    const measure = measureOf();
    return `${counted(centres, "centre")}: ${inWords(measure, sum(measure.inherited, matches.outermost))}`;
}

/**
 * @param {Metric} metric
 * @returns {string[]}
 */
function notesOn(metric) {
    return measureOf().total.weight > 0 ? metric.notes : [`This thread has nothing in the metric ${metric.name}.`];
}

/** @returns {HTMLElement[]} A link made for another run may name what this one lacks. */
function strayNotes() {
    return strayChoices().map(({ key, kind }) => {
        const outcome = key === "thread" ? "all threads are shown" : "that part of the address is ignored";
        const words = `This page has no ${kind} named “${state[key]}”, so ${outcome}.`;
        return html("p", { class: "note" }, words, html("a", { href: link({ [key]: "" }) }, "Dismiss"));
    });
}

export const toolbar = {
    element: html(
        "div",
        { class: "toolbar" },
        html("div", { class: "switch", role: "group", "aria-label": "Metric" }, ...metricButtons.map(({ button }) => button)),
        data.threads.length > 1 && threadChoice,
        invertButton,
        mergedButton,
        matchSummary,
        searchBox,
        metricNotes,
    ),

    /**
     * @param {boolean} showsTree
     * @returns {void}
     */
    render(showsTree) {
        for (const { metric, button } of metricButtons) {
            button.setAttribute("aria-pressed", String(metric === chosenMetric()));
            button.disabled = !availableMetrics().includes(metric);
        }
        threadChoice.value = chosenThread() === null ? "" : state.thread;
        if (searchBox.value !== state.search) searchBox.value = state.search;
        invertButton.hidden = !showsTree;
        invertButton.setAttribute("aria-pressed", String(state.inverted !== ""));
        mergedButton.hidden = !showsTree || mergedFrame() === null;
        mergedButton.textContent = `✕ ${state.inverted ? "Callers of" : "Calls from"} ${state.merged}`;
        matchSummary.textContent = matchesInWords();
        searchBox.setAttribute("aria-invalid", String(Boolean(currentMatches()?.fault)));
        fill(metricNotes, ...strayNotes(), ...notesOn(chosenMetric()).map(noteLabel));
    },
};
