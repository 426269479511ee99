// Draws the live heap over time as stacked bands, with the resident set on a scale of its own below.

import { svg } from "./dom.mjs";
import { bytes, time } from "./units.mjs";

/** @import { Chart } from "./data.mjs" */

const MARGIN = { left: 72, right: 20 };
const HEAP_PANEL = { top: 40, bottom: 270, lines: 6 };
const RESIDENT_PANEL = { top: 300, bottom: 336, lines: 1 };
export const CHART_HEIGHT = 360;
const RESIDENT_CAPTION = "Resident set, with code, stacks and the profiler";
const SPIKES_CAPTION = "Thin grey lines: highs between two censuses";
const ROOM_FOR_BOTH_CAPTIONS = 720;
const MARK_LETTERS = 28;

/**
 * @param {Chart} chart
 * @param {number} width
 * @returns {{endNs: number, x: (ns: number) => number}}
 */
export function timeAxis(chart, width) {
    const endNs = Math.max(chart.censuses.at(-1)?.time_ns ?? 0, 1);
    return { endNs, x: (ns) => MARGIN.left + (width - MARGIN.left - MARGIN.right) * Math.min(ns / endNs, 1) };
}

/**
 * Grid lines are a power of two apart.
 * @param {typeof HEAP_PANEL} panel
 * @param {number[]} values
 * @param {number} width
 * @returns {{y: (value: number) => number, grid: SVGElement[]}}
 */
function byteAxis({ top, bottom, lines }, values, width) {
    const highest = Math.max(...values, 1);
    const step = 2 ** Math.max(Math.ceil(Math.log2(highest / lines)), 0);
    const steps = Math.ceil(highest / step);
    /** @type {(value: number) => number} */
    const y = (value) => bottom - ((bottom - top) * value) / (step * steps);
    const grid = Array.from({ length: steps + 1 }, (_, line) => line * step).flatMap((value) => [
        svg("path", { class: "rule", d: `M${MARGIN.left} ${y(value)}H${width - MARGIN.right}` }),
        svg("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, bytes(value)),
    ]);
    return { y, grid };
}

/**
 * @param {Chart} chart
 * @param {number} width
 * @returns {SVGElement[]}
 */
function timeLabels(chart, width) {
    const { endNs, x } = timeAxis(chart, width);
    const least = Math.max(endNs / (width / 110), 1);
    const steps = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least)));
    const step = steps.find((each) => each >= least) ?? least;
    return Array.from({ length: Math.floor(endNs / step) + 1 }, (_, tick) =>
        svg("text", { x: x(tick * step), y: RESIDENT_PANEL.bottom + 18, "text-anchor": "middle" }, time(tick * step)),
    );
}

/**
 * Labels take turns on two rows. One that fits on neither is shown on hover.
 * @param {Chart} chart
 * @param {number} width
 * @returns {SVGElement[]}
 */
function markLines(chart, width) {
    const { x } = timeAxis(chart, width);
    const freeFrom = [0, 0];
    return chart.marks.map(({ time_ns, text }) => {
        const label = text.length > MARK_LETTERS ? `${text.slice(0, MARK_LETTERS)}…` : text;
        const room = 6.5 * label.length;
        const start = Math.min(Math.max(x(time_ns) - room / 2, 0), width - room);
        const row = freeFrom.findIndex((free) => free <= start);
        if (row >= 0) freeFrom[row] = start + room + 8;
        const top = HEAP_PANEL.top - 4 - 14 * Math.max(row, 0);
        return svg(
            "g",
            { class: "mark" },
            svg("title", {}, text),
            svg("path", { d: `M${x(time_ns)} ${top}V${row >= 0 ? HEAP_PANEL.bottom : HEAP_PANEL.top}` }),
            row >= 0 && svg("text", { x: start + room / 2, y: top - 4, "text-anchor": "middle" }, label),
        );
    });
}

/**
 * Each band is drawn down to the axis, the top one first, so that no seam shows between two.
 * @param {Chart} chart
 * @param {number} width
 * @returns {SVGElement[]}
 */
export function drawChart(chart, width) {
    const { censuses } = chart;
    const { x } = timeAxis(chart, width);
    /** @type {(values: number[], y: (value: number) => number) => string} */
    const points = (values, y) => values.map((value, at) => `${x(censuses[at].time_ns)},${y(value)}`).join(" ");

    const stacked = censuses.map((_, at) => chart.bands.reduce((sum, band) => sum + band.bytes[at], 0));
    const heap = byteAxis(HEAP_PANEL, [...stacked, ...censuses.map((census) => census.highest)], width);
    const [left, right] = [x(censuses[0].time_ns), width - MARGIN.right].map((end) => `${end},${HEAP_PANEL.bottom}`);
    let tops = censuses.map(() => 0);
    const bands = chart.bands.map((band) => {
        tops = tops.map((below, at) => below + band.bytes[at]);
        const outline = `${left} ${points(tops, heap.y)} ${right}`;
        return svg("polygon", { style: `--band: ${band.colour}`, points: outline }, svg("title", {}, band.label));
    });
    // Spikes that no census met.
    const spikes = censuses
        .filter((census, at) => heap.y(Math.max(census.live, censuses[at - 1]?.live ?? 0)) - heap.y(census.highest) > 8)
        .map((census) => `M${x(census.time_ns)} ${heap.y(census.live)}V${heap.y(census.highest)}`);
    const captionPlace = { x: width - MARGIN.right, y: HEAP_PANEL.bottom + 14, "text-anchor": "end" };
    const spikesCaption = svg("text", captionPlace, SPIKES_CAPTION);

    const residents = censuses.map((census) => census.resident);
    const resident = byteAxis(RESIDENT_PANEL, residents, width);
    return [
        ...heap.grid,
        ...bands.reverse(),
        svg("path", { class: "spikes", d: spikes.join("") }),
        ...resident.grid,
        svg("text", { x: MARGIN.left, y: RESIDENT_PANEL.top - 6 }, RESIDENT_CAPTION),
        ...(spikes.length > 0 && width > ROOM_FOR_BOTH_CAPTIONS ? [spikesCaption] : []),
        svg("polyline", { points: points(residents, resident.y) }),
        ...timeLabels(chart, width),
        ...markLines(chart, width),
    ];
}

/**
 * @param {string} kind
 * @param {number} x
 * @returns {SVGElement}
 */
export function cursorLine(kind, x) {
    const lines = [HEAP_PANEL, RESIDENT_PANEL].map(({ top, bottom }) => `M${x} ${top}V${bottom}`);
    return svg("path", { class: kind, d: lines.join("") });
}
