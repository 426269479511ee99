// The panel beside the graph and the tables: the chosen centre's figures, hottest lines, callers and callees.

import { chosenCentre, importance } from "./centres.mjs";
import { IS_DIFF, data, frameOf } from "./data.mjs";
import { fill, html } from "./dom.mjs";
import { amountLabel, barLabel, figureLabel, nameLabel, placeLabel, whereWritten } from "./labels.mjs";
import { measureOf } from "./measure.mjs";
import { plant } from "./nodes.mjs";
import { dearestPlaces, spotsOf, totalOf } from "./spots.mjs";
import { availableMetrics, chosenMetric, chosenThread, link, state } from "./state.mjs";
import { count, counted, share } from "./units.mjs";

/** @import { Centre } from "./centres.mjs" */
/** @import { Spot } from "./data.mjs" */

const HOTTEST_PLACES = 4;
const NEIGHBOURS = 10;

/**
 * @param {Centre} centre
 * @returns {HTMLElement}
 */
function everyMetric(centre) {
    const rows = availableMetrics().map((metric) => {
        const measure = measureOf(metric);
        return html(
            "tr",
            { class: metric === chosenMetric() ? "chosen" : null, "data-metric": metric.name },
            html("th", { scope: "row" }, metric.heading),
            html("td", {}, amountLabel(measure, centre.figure("individual", measure))),
            html("td", {}, amountLabel(measure, centre.figure("inherited", measure), centre.isLowerBound)),
        );
    });
    const headings = [IS_DIFF ? "Change" : "", "Individual", "Inherited"].map((title) => html("th", {}, title));
    return html("table", { class: "metrics" }, html("thead", {}, html("tr", {}, ...headings)), html("tbody", {}, ...rows));
}

/**
 * @param {string} title
 * @param {string} unit
 * @param {HTMLElement[]} items
 * @returns {HTMLElement | null}
 */
export function listing(title, unit, items) {
    if (items.length === 0) return null;
    const heading = html("h3", {}, title, html("small", {}, unit));
    return html("section", { "aria-label": title }, heading, html("ul", { class: "ranking" }, ...items));
}

/**
 * @param {Spot[]} spots
 * @param {number} whole
 * @param {number} most
 * @param {(amount: number) => string} word
 * @returns {HTMLElement[]}
 */
export function placeItems(spots, whole, most, word = count) {
    const places = dearestPlaces(spots).slice(0, most);
    return places.map(({ place, amount: part }) =>
        html("li", {}, placeLabel(place), barLabel(part / whole, word(part), share(part, whole))),
    );
}

/**
 * Those that recursion folded away have no costs of their own, only entries.
 * @param {Centre} centre
 * @param {boolean} areCallers
 * @returns {HTMLElement[]}
 */
function foldedNeighbours(centre, areCallers) {
    const entries = new Map();
    for (const edge of data.back_edges) {
        const [near, far] = areCallers ? [edge.to, edge.from] : [edge.from, edge.to];
        if (frameOf[near] !== centre.frame || (chosenThread() ?? edge.thread) !== edge.thread) continue;
        entries.set(frameOf[far], (entries.get(frameOf[far]) ?? 0) + edge.count);
    }
    return [...entries].map(([frame, calls]) =>
        html("li", {}, centreLink(frame), html("small", {}, `↺ ${counted(calls, "recursive call")}`)),
    );
}

/**
 * @param {number} frame
 * @returns {HTMLElement}
 */
export function centreLink(frame) {
    const { name } = data.frames[frame];
    return html("a", { href: link({ centre: name }) }, nameLabel({ frame, name }));
}

/**
 * A caller is shown with the part of the centre's inherited cost that it asked for.
 * @param {Centre} centre
 * @param {boolean} areCallers
 * @returns {HTMLElement | null}
 */
export function neighbours(centre, areCallers) {
    const measure = measureOf();
    const nodes = plant(measure, areCallers, centre.frame).children.map((node) => ({ node, figure: node.figure() }));
    nodes.sort((a, b) => importance(b.figure) - importance(a.figure));
    const items = nodes
        .slice(0, NEIGHBOURS)
        .map(({ node, figure }) => html("li", {}, centreLink(node.frame), figureLabel(measure, figure, node.isLowerBound)));
    if (nodes.length > NEIGHBOURS) {
        const all = link({ view: "tree", merged: centre.name, inverted: areCallers ? "yes" : "", zoom: "" });
        items.push(html("li", {}, html("a", { href: all }, `${count(nodes.length - NEIGHBOURS)} more`)));
    }
    const unit = `${measure.metric.heading}, inherited`;
    return listing(areCallers ? "Callers" : "Callees", unit, [...items, ...foldedNeighbours(centre, areCallers)]);
}

/**
 * @param {Centre} centre
 * @returns {HTMLElement}
 */
export function centreHeading(centre) {
    const merged = { view: state.view === "tree" ? "tree" : "flame", merged: centre.name, centre: centre.name, zoom: "" };
    const source = html("a", { class: "button", href: link({ view: "source", centre: centre.name }) }, "Source");
    return html(
        "header",
        {},
        html("h2", {}, nameLabel(centre)),
        html("p", { class: "where" }, whereWritten(centre.frame)),
        html(
            "p",
            { class: "actions" },
            state.view !== "source" && source,
            html("a", { class: "button", href: link({ ...merged, inverted: "" }) }, "All it calls"),
            html("a", { class: "button", href: link({ ...merged, inverted: "yes" }) }, "All that call it"),
        ),
    );
}

export const inspector = {
    element: html("aside", { class: "inspector", "aria-label": "The chosen centre" }),
    render() {
        const centre = chosenCentre();
        const ticks = chosenMetric().name === "cpu" ? spotsOf(data.ticks, centre.frame) : [];
        const hadFocus = this.element.contains(document.activeElement);
        fill(
            this.element,
            centre.name !== state.centre && html("small", {}, IS_DIFF ? "The centre that changed most" : "The dearest centre"),
            centreHeading(centre),
            everyMetric(centre),
            listing("Hottest code", IS_DIFF ? "new ticks" : "its own ticks", placeItems(ticks, totalOf(ticks), HOTTEST_PLACES)),
            neighbours(centre, true),
            neighbours(centre, false),
        );
        if (hadFocus) this.element.querySelector("a")?.focus();
    },
};
