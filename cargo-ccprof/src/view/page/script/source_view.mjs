// A centre's source, with the CPU ticks that fell on each line.

import { Centre, chosenCentre } from "./centres.mjs";
import { centreTable } from "./centres_view.mjs";
import { figureColumn } from "./columns.mjs";
import { IS_DIFF, data } from "./data.mjs";
import { fill, html } from "./dom.mjs";
import { centreHeading, centreLink, listing, neighbours, placeItems } from "./inspector.mjs";
import { barLabel, codeLabel, inWords } from "./labels.mjs";
import { measureOf } from "./measure.mjs";
import { amountsBy, spotsOf, totalOf } from "./spots.mjs";
import { byteTime, count, counted, margin, share } from "./units.mjs";

/** @import { Source, Spot } from "./data.mjs" */

const PLACES_ELSEWHERE = 12;

/**
 * The quoted lines, and any others that have ticks, in order.
 * @param {Source} source
 * @param {Spot[]} spots
 * @returns {[number, string][]}
 */
function numberedLines(source, spots) {
    const lines = new Map(source.lines.map((text, at) => [source.first_line + at, text]));
    for (const spot of spots) {
        if (spot.line === null || lines.get(spot.line)) continue;
        lines.set(spot.line, spot.is_elsewhere ? "" : (data.places[spot.place].text ?? ""));
    }
    return [...lines].sort(([a], [b]) => a - b);
}

/**
 * The centres that are written inside another, such as those of `scc!`, by their first lines.
 * @param {Source} outer
 * @returns {Map<number, number>}
 */
function nestedCentres(outer) {
    const nested = new Map();
    data.frames.forEach(({ source, only_in }, frame) => {
        if (source?.file !== outer.file || only_in === "old") return;
        if (source.first_line > outer.first_line && source.first_line <= outer.last_line) nested.set(source.first_line, frame);
    });
    return nested;
}

/**
 * @param {Source} source
 * @param {Spot[]} spots
 * @returns {HTMLElement}
 */
function linesTable(source, spots) {
    const [ticksAt, whole, nested] = [amountsBy(spots, "line"), totalOf(spots), nestedCentres(source)];
    const most = Math.max(...ticksAt.values());
    const rows = numberedLines(source, spots).map(([line, text]) => {
        const [ticks, inner] = [ticksAt.get(line) ?? 0, nested.get(line)];
        const title = ticks > 0 ? `${counted(ticks, "tick")}, ${margin(ticks, whole)} points` : null;
        return html(
            "tr",
            { class: ticks === most ? "hottest" : null, style: `--heat: ${ticks > 0 ? ticks / most : 0}`, "data-line": line },
            html("td", { title }, ticks > 0 && barLabel(ticks / whole, count(ticks), share(ticks, whole))),
            html("th", { scope: "row" }, String(line)),
            html("td", {}, codeLabel(text), inner !== undefined && nestedLabel(new Centre(inner))),
        );
    });
    const headings = [IS_DIFF ? "New CPU ticks" : "CPU ticks", "Line", ""].map((title) => html("th", {}, title));
    return html("table", { class: "lines" }, html("thead", {}, html("tr", {}, ...headings)), html("tbody", {}, ...rows));
}

/**
 * @param {Centre} centre
 * @returns {HTMLElement}
 */
function nestedLabel(centre) {
    const measure = measureOf();
    const cost = inWords(measure, centre.figure("inherited", measure), centre.isLowerBound);
    return html("small", { class: "nested" }, centreLink(centre.frame), cost);
}

/**
 * @param {Centre} centre
 * @param {Spot[]} spots
 * @returns {string}
 */
function caveat(centre, spots) {
    const { source } = data.frames[centre.frame];
    if (!source) return "ccprof makes this frame, so it has no source.";
    const sentences = [];
    if (source.lines.length === 0) sentences.push("The profile does not hold this centre's text.");
    else if (source.first_line + source.lines.length <= source.last_line) sentences.push("Only its start is quoted.");
    if (measureOf().metric.name !== "cpu") sentences.push("Lines show CPU ticks; other costs are known by centre.");
    const [all, offLines] = [totalOf(spots), totalOf(spots.filter((spot) => spot.line === null))];
    if (all === 0) sentences.push("No CPU tick fell in it.");
    else if (offLines > 0) {
        const part = offLines === all ? "All" : count(offLines);
        sentences.push(`${part} of its ${counted(all, "tick")} fell in other code, the hottest of which is listed below.`);
    }
    return sentences.join(" ");
}

/**
 * @param {Centre} centre
 * @returns {(HTMLElement | null)[]}
 */
function sourcePane(centre) {
    const [measure, { source }] = [measureOf(), data.frames[centre.frame]];
    const [spots, reads] = [spotsOf(data.ticks, centre.frame), spotsOf(data.last_reads, centre.frame)];
    const elsewhere = spots.filter((spot) => spot.is_elsewhere);
    const hasLines = source && numberedLines(source, spots).length > 0;
    const costs = html(
        "p",
        { class: "status" },
        html("b", {}, measure.metric.heading),
        html("span", {}, `Individual: ${inWords(measure, centre.figure("individual", measure))}`),
        html("span", {}, `Inherited: ${inWords(measure, centre.figure("inherited", measure), centre.isLowerBound)}`),
    );
    return [
        centreHeading(centre),
        costs,
        html("p", { class: "caveat" }, caveat(centre, spots)),
        hasLines ? html("div", { class: "code" }, linesTable(source, spots)) : null,
        listing(
            "In code that it calls, and that has no centre",
            "ticks; inlined code also counts on the line that calls it",
            placeItems(elsewhere, totalOf(spots), PLACES_ELSEWHERE),
        ),
        listing("Where its blocks were last read", "drag", placeItems(reads, totalOf(reads), PLACES_ELSEWHERE, byteTime)),
        html("div", { class: "pair" }, neighbours(centre, true), neighbours(centre, false)),
    ];
}

const sourceList = centreTable("Centres with source", (measure) => [figureColumn(measure, "individual")]);
const sourceText = html("article", { class: "source-text", tabindex: 0, "aria-label": "Source" });

export const sourceView = {
    element: html("div", { class: "source-view" }, sourceList.element, sourceText),
    render() {
        const hadFocus = sourceText.contains(document.activeElement);
        sourceList.render();
        fill(sourceText, ...sourcePane(chosenCentre()));
        sourceText.scrollTop = 0;
        const hottest = sourceText.querySelector(".hottest");
        if (hottest && hottest.getBoundingClientRect().bottom > innerHeight) hottest.scrollIntoView({ block: "center" });
        if (hadFocus) sourceText.focus();
    },
};
