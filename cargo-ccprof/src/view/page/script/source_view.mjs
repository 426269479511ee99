// A centre's source, with the CPU ticks that fell on each line, and the counts of the centres there.

import { chosenCentre } from "./centres.mjs";
import { centreTable } from "./centres_view.mjs";
import { figureColumn } from "./columns.mjs";
import { IS_DIFF, data } from "./data.mjs";
import { fill, html } from "./dom.mjs";
import { centreHeading, listing, neighbours, placeItems } from "./inspector.mjs";
import { barLabel, codeLabel, inWords } from "./labels.mjs";
import { lineCosts } from "./line_costs.mjs";
import { measureOf } from "./measure.mjs";
import { amountsBy, spotsOf, totalOf } from "./spots.mjs";
import { byteTime, count, counted, margin, share } from "./units.mjs";

/** @import { Centre } from "./centres.mjs" */
/** @import { Source, Spot } from "./data.mjs" */

const PLACES_ELSEWHERE = 12;

/**
 * The first line, those that are quoted, and any others that have ticks, in order.
 * @param {Source} source
 * @param {Spot[]} spots
 * @returns {[number, string][]}
 */
function numberedLines(source, spots) {
    const lines = new Map([[source.first_line, ""]]);
    source.lines.forEach((text, at) => lines.set(source.first_line + at, text));
    for (const spot of spots) {
        if (spot.line === null || lines.get(spot.line)) continue;
        lines.set(spot.line, spot.is_elsewhere ? "" : (data.places[spot.place].text ?? ""));
    }
    return [...lines].sort(([a], [b]) => a - b);
}

/**
 * @param {Centre} centre
 * @param {Source} source
 * @param {Spot[]} spots
 * @returns {HTMLElement}
 */
function linesTable(centre, source, spots) {
    const [ticksAt, whole, costsAt] = [amountsBy(spots, "line"), totalOf(spots), lineCosts(centre, source)];
    const most = Math.max(...ticksAt.values());
    const rows = numberedLines(source, spots).map(([line, text]) => {
        const ticks = ticksAt.get(line) ?? 0;
        const title = ticks > 0 ? `${counted(ticks, "tick")}, ${margin(ticks, whole)} points` : null;
        return html(
            "tr",
            { class: ticks === most ? "hottest" : null, style: `--heat: ${ticks > 0 ? ticks / most : 0}`, "data-line": line },
            html("td", { title }, ticks > 0 && barLabel(ticks / whole, count(ticks), share(ticks, whole))),
            html("th", { scope: "row" }, String(line)),
            html("td", { style: `--indent: ${text.length - text.trimStart().length}` }, codeLabel(text), ...costsAt(line)),
        );
    });
    const headings = [IS_DIFF ? "New CPU ticks" : "CPU ticks", "Line", ""].map((title) => html("th", {}, title));
    return html("table", { class: "lines" }, html("thead", {}, html("tr", {}, ...headings)), html("tbody", {}, ...rows));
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
    if (measureOf().metric.name !== "cpu") sentences.push("Only CPU ticks are known by line.");
    const [all, offLines] = [totalOf(spots), totalOf(spots.filter((spot) => spot.line === null))];
    if (all === 0) sentences.push(`No CPU tick ${IS_DIFF ? "of the new profile " : ""}fell in it.`);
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
        source ? html("div", { class: "code" }, linesTable(centre, source, spots)) : null,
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
