// The heap's charts, where choosing a moment shows who held the memory then.

import { IS_DIFF, data, frameOf, framesUp } from "./data.mjs";
import { fill, html, onKey, svg } from "./dom.mjs";
import { CHART_HEIGHT, cursorLine, drawChart, timeAxis } from "./heap_chart.mjs";
import { barLabel, noteLabel } from "./labels.mjs";
import { adjust, link, state } from "./state.mjs";
import { bytes, count, share, time } from "./units.mjs";

/** @import { Band, Census, Chart } from "./data.mjs" */
/** @import { Child } from "./dom.mjs" */

const CHART_TABS = new Map([
    ["heap", "By stack"],
    ["ldv", "By state"],
]);
const CALLERS_NAMED = 3;
const HOLDERS_IN_SIGHT = 8;

/** @returns {Chart} */
function chosenChart() {
    return data.charts.find((chart) => chart.name === state.chart) ?? data.charts[0];
}

/**
 * Of equals, the one with the most live bytes.
 * @param {Chart} chart
 * @param {(census: Census) => number} distance
 * @returns {number}
 */
function nearestCensus({ censuses }, distance) {
    const ranked = [...censuses].sort((a, b) => distance(a) - distance(b) || b.live - a.live);
    return censuses.indexOf(ranked[0]);
}

/**
 * Until the reader chooses, the fullest.
 * @param {Chart} chart
 * @returns {number}
 */
function chosenCensus(chart) {
    const at = Number.parseInt(state.at);
    return nearestCensus(chart, (census) => (Number.isNaN(at) ? 0 : Math.abs(census.time_ns - at)));
}

/**
 * @param {string | undefined} colour
 * @returns {HTMLElement}
 */
function swatchOf(colour) {
    return html("i", { class: "swatch", style: colour ? `--band: ${colour}` : null });
}

/**
 * @param {string | undefined} colour
 * @param {Child[]} label
 * @param {number} held
 * @param {Census} census
 * @returns {HTMLElement}
 */
function holderItem(colour, label, held, census) {
    const size = html("span", { class: "amount", title: `${count(held)} bytes` }, bytes(held));
    const bar = barLabel(held / Math.max(census.live, 1), size, share(held, census.live));
    return html("li", {}, html("span", { class: "holder" }, swatchOf(colour), ...label), bar);
}

/**
 * @param {Chart} chart
 * @param {Census} census
 * @returns {HTMLElement[]}
 */
function holderItems(chart, census) {
    const isByStack = chart.name === "heap";
    const colourOf = (/** @type {number | null} */ stack) => chart.bands.find((band) => band.stack === stack)?.colour;
    const othersColour = isByStack ? colourOf(null) : undefined;
    const items = census.holders.map(([stack, held]) => {
        const [name, ...callers] = framesUp(stack).map((frame) => data.frames[frame].name);
        const source = html("a", { href: link({ view: "source", centre: name, metric: "peak", thread: "" }) }, name);
        const named = callers.slice(0, CALLERS_NAMED).map((caller) => ` ← ${caller}`);
        const from = html("small", { title: callers.join("\n") }, named.join(""), callers.length > CALLERS_NAMED && " ← …");
        return holderItem(colourOf(stack) ?? othersColour, [source, from], held, census);
    });
    const rest = census.holders.reduce((left, [, held]) => left - held, census.live);
    return rest > 0 ? [...items, holderItem(othersColour, ["Other stacks"], rest, census)] : items;
}

/**
 * @param {Band} band
 * @returns {HTMLElement}
 */
function bandKey({ colour, label, stack }) {
    const name = stack === null ? "other stacks" : data.frames[frameOf[stack]].name;
    return html("span", { title: label }, swatchOf(colour), name);
}

class HeapView {
    #drawing = svg("g", {});
    #cursors = svg("g", {});
    #plot = html(
        "div",
        {
            class: "chart",
            role: "slider",
            "aria-label": "The moment",
            tabindex: 0,
            click: (event) => this.#choose(this.#censusAt(event)),
            pointermove: (event) => this.#showMoment(this.#censusAt(event)),
            pointerleave: () => this.#showMoment(),
            keydown: (event) => this.#press(event),
        },
        svg("svg", { width: "100%", height: CHART_HEIGHT }, this.#drawing, this.#cursors),
    );
    #heading = html("header");
    #notes = html("div", { class: "chart-notes" });
    #legend = html("p", { class: "bands" });
    #moment = html("section", { class: "moment", "aria-label": "Who held the memory" });
    element = html("section", { class: "card heap-view" }, this.#heading, this.#notes, this.#plot, this.#legend, this.#moment);

    constructor() {
        new ResizeObserver(() => this.#plot.clientWidth > 0 && this.#draw()).observe(this.#plot);
    }

    /** @returns {void} */
    render() {
        const chart = chosenChart();
        const tabs = data.charts.map(({ name }) => {
            const attributes = { href: link({ chart: name }), "aria-current": String(name === chart.name) };
            return html("a", attributes, CHART_TABS.get(name) ?? name);
        });
        const title = IS_DIFF ? `${chart.title}, in the new profile` : chart.title;
        fill(this.#heading, html("h2", {}, title), tabs.length > 1 && html("div", { class: "switch" }, ...tabs));
        fill(this.#notes, ...chart.notes.map(noteLabel));
        // The states are named in every moment's list.
        const isByStack = chart.name === "heap";
        fill(this.#legend, ...(isByStack ? chart.bands.map(bandKey) : []));
        const holders = Math.min(Math.max(...chart.censuses.map((census) => census.holders.length)), HOLDERS_IN_SIGHT);
        this.#moment.style.setProperty("--rows", String(holders + (isByStack ? 0 : chart.bands.length + 0.5)));
        this.#draw();
    }

    /** @returns {void} */
    #draw() {
        fill(this.#drawing, ...drawChart(chosenChart(), this.#plot.clientWidth));
        this.#showMoment();
    }

    /**
     * @param {MouseEvent} event
     * @returns {number}
     */
    #censusAt(event) {
        const chart = chosenChart();
        const { x } = timeAxis(chart, this.#plot.clientWidth);
        const pointer = event.clientX - this.#plot.getBoundingClientRect().left;
        return nearestCensus(chart, (census) => Math.abs(x(census.time_ns) - pointer));
    }

    /**
     * @param {number} index
     * @returns {void}
     */
    #choose(index) {
        const { censuses } = chosenChart();
        adjust({ at: String(censuses[Math.min(Math.max(index, 0), censuses.length - 1)].time_ns) });
    }

    /**
     * @param {number} index The chosen census, or the one under the pointer.
     * @returns {void}
     */
    #showMoment(index = chosenCensus(chosenChart())) {
        const chart = chosenChart();
        const [census, chosen] = [chart.censuses[index], chart.censuses[chosenCensus(chart)]];
        const { x, endNs } = timeAxis(chart, this.#plot.clientWidth);
        fill(this.#cursors, cursorLine("pointed", x(census.time_ns)), cursorLine("chosen", x(chosen.time_ns)));

        const summary = `At ${time(census.time_ns)}: ${bytes(census.live)} live`;
        this.#plot.setAttribute("aria-valuemax", String(endNs));
        this.#plot.setAttribute("aria-valuenow", String(census.time_ns));
        this.#plot.setAttribute("aria-valuetext", summary);
        const states = chart.name === "ldv" ? [...chart.bands].reverse() : [];
        const stateItems = states.map((band) => holderItem(band.colour, [band.label], band.bytes[index], census));
        fill(
            this.#moment,
            html("h3", {}, summary, html("small", {}, `${bytes(census.resident)} resident. Click the chart, or press ← or →, to choose a moment.`)),
            stateItems.length > 0 && html("ul", { class: "ranking states" }, ...stateItems),
            html("ul", { class: "ranking holders" }, ...holderItems(chart, census)),
        );
    }

    /**
     * @param {KeyboardEvent} event
     * @returns {void}
     */
    #press(event) {
        const chart = chosenChart();
        const { censuses } = chart;
        const now = censuses[chosenCensus(chart)].time_ns;
        onKey(event, {
            ArrowLeft: () => this.#choose(censuses.findIndex((census) => census.time_ns === now) - 1),
            ArrowRight: () => this.#choose(censuses.filter((census) => census.time_ns <= now).length),
            Home: () => this.#choose(0),
            End: () => this.#choose(Infinity),
        });
    }
}

export const heapView = new HeapView();
