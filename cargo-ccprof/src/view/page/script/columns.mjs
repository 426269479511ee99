// The columns of figures that the table of centres and the call tree share.

import { importance } from "./centres.mjs";
import { IS_DIFF } from "./data.mjs";
import { html } from "./dom.mjs";
import { amountLabel, figureLabel } from "./labels.mjs";
import { measureOf } from "./measure.mjs";
import { availableMetrics } from "./state.mjs";
import { amount, count, exactAmount, margin } from "./units.mjs";

/** @import { Centre } from "./centres.mjs" */
/** @import { Measure } from "./measure.mjs" */
/** @import { Column } from "./table.mjs" */
/** @typedef {Pick<Centre, "figure" | "isLowerBound">} Costed */

/** Shown beside the chosen metric, as far as there is room. */
const COMPANIONS = ["entries", "bytes", "cpu", "allocs"];

/**
 * @param {Measure} measure
 * @param {"individual" | "inherited"} kind
 * @returns {Column<Costed>}
 */
export function figureColumn(measure, kind) {
    const title = kind === "individual" ? "Individual" : "Inherited";
    return {
        key: kind,
        title: IS_DIFF ? `${title} change` : title,
        above: measure.metric.heading,
        width: IS_DIFF ? "168px" : "150px",
        cell: (row) => figureLabel(measure, row.figure(kind, measure), kind === "inherited" && row.isLowerBound),
        rank: (row) => importance(row.figure(kind, measure)),
    };
}

/**
 * @param {Measure} measure
 * @param {"individual" | "inherited"} kind
 * @returns {Column<Costed>}
 */
function ticksColumn(measure, kind) {
    return {
        key: "ticks",
        title: "Ticks, ±",
        above: kind,
        width: "92px",
        cell(row) {
            const { ticks } = row.figure(kind, measure);
            const doubt = html("span", { class: "share" }, margin(ticks, measure.total.ticks));
            return html("span", { class: ticks > 0 ? "ticks" : "ticks same" }, count(ticks), doubt);
        },
        rank: (row) => row.figure(kind, measure).ticks,
    };
}

/**
 * @param {Measure} measure
 * @param {"individual" | "inherited"} kind
 * @param {"old" | "value"} side
 * @returns {Column<Costed>}
 */
function sideColumn(measure, kind, side) {
    /** @type {(row: Costed) => number} */
    const rank = (row) => row.figure(kind, measure)[side];
    return {
        key: side === "old" ? "old" : "new",
        title: side === "old" ? "Old" : "New",
        above: kind,
        width: "90px",
        cell: (row) => html("span", { title: exactAmount(measure.metric, rank(row)) }, amount(measure.metric, rank(row))),
        rank,
    };
}

/**
 * @param {Measure} measure
 * @returns {Column<Costed>}
 */
function companionColumn(measure) {
    return {
        key: measure.metric.name,
        title: measure.metric.label,
        above: "individual",
        width: "94px",
        cell: (row) => amountLabel(measure, row.figure("individual", measure)),
        rank: (row) => importance(row.figure("individual", measure)),
    };
}

/**
 * @param {Measure} measure
 * @param {"individual" | "inherited"} first The kind of figure that leads.
 * @returns {Column<Costed>[]}
 */
export function costColumns(measure, first) {
    const lead = figureColumn(measure, first);
    const second = figureColumn(measure, first === "individual" ? "inherited" : "individual");
    if (IS_DIFF) return [sideColumn(measure, first, "old"), sideColumn(measure, first, "value"), lead, second];

    const ticks = measure.metric.is_sampled ? [ticksColumn(measure, first)] : [];
    const others = availableMetrics().filter((metric) => metric !== measure.metric);
    const companions = COMPANIONS.flatMap((name) => others.filter((metric) => metric.name === name));
    const shown = companions.slice(0, 3 - ticks.length).map((metric) => companionColumn(measureOf(metric)));
    return [lead, ...ticks, second, ...shown];
}
