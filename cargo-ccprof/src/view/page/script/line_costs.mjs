// The exact costs that belong at lines of a centre's source: its own, and those of the centres that it enters.

import { Centre } from "./centres.mjs";
import { data } from "./data.mjs";
import { html } from "./dom.mjs";
import { centreLink } from "./inspector.mjs";
import { amountLabel } from "./labels.mjs";
import { measureOf } from "./measure.mjs";
import { plant } from "./nodes.mjs";
import { availableMetrics, chosenMetric } from "./state.mjs";

/** @import { Costed } from "./columns.mjs" */
/** @import { Source } from "./data.mjs" */

const AT_EVERY_LINE = ["entries", "allocs", "bytes"];
const OWN_PATHS = ["Self", "self", "super", "crate"];
/** Comments, raw strings, strings and characters. */
const NOT_CODE = /\/\/.*|\/\*[^]*?\*\/|\b[bc]?r(#*)"[^]*?"\1|"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'/g;

/**
 * @param {Costed} costed
 * @param {"individual" | "inherited"} kind Entries are always its own.
 * @returns {HTMLElement[]}
 */
function lineFigures(costed, kind) {
    const names = [...new Set([...AT_EVERY_LINE, chosenMetric().name])];
    const metrics = names.flatMap((name) => availableMetrics().filter((metric) => metric.name === name));
    return metrics.map((metric) => {
        const [measure, isInherited] = [measureOf(metric), kind === "inherited" && metric.name !== "entries"];
        const figure = costed.figure(isInherited ? "inherited" : "individual", measure);
        const size = amountLabel(measure, figure, isInherited && costed.isLowerBound);
        return html("span", { "data-metric": metric.name }, `${metric.label} `, size);
    });
}

/**
 * The line that alone names a function as a call or an argument. A call's true line is not recorded.
 * @param {Source} source
 * @param {string} callee
 * @returns {number | null}
 */
function onlyLineNaming(source, callee) {
    const leaf = callee.match(/::(\w+)$/)?.[1];
    const isWhole = source.first_line + source.lines.length > source.last_line;
    if (!leaf || !isWhole) return null;
    const mention = new RegExp(String.raw`(?<!fn )(?:(\w+)::)?\b${leaf}(?=[()]|::<)`, "g");
    const owners = [...OWN_PATHS, ...callee.split(/\W+/)];
    const namesIt = (/** @type {string} */ text) => [...text.matchAll(mention)].some(([, owner]) => !owner || owners.includes(owner));
    const code = source.lines.join("\n").replace(NOT_CODE, (text) => text.replace(/[^\n]/g, " "));
    const lines = code.split("\n").flatMap((text, at) => (namesIt(text) ? [source.first_line + at] : []));
    return lines.length === 1 ? lines[0] : null;
}

/**
 * The centres that are written inside one, such as those of `scc!`, and the callees whose lines can be told.
 * @param {Centre} centre
 * @param {Source} outer
 * @returns {{line: number | null, costed: Costed & {frame: number}}[]}
 */
function enteredCentres(centre, outer) {
    const nested = data.frames.flatMap(({ source, only_in }, frame) => {
        if (source?.file !== outer.file || only_in === "old") return [];
        const isInside = source.first_line > outer.first_line && source.first_line <= outer.last_line;
        return isInside ? [{ line: source.first_line, costed: new Centre(frame) }] : [];
    });
    const callees = plant(measureOf(), false, centre.frame).children;
    const others = callees.filter((callee) => !nested.some(({ costed }) => costed.frame === callee.frame));
    return [...nested, ...others.map((callee) => ({ line: onlyLineNaming(outer, callee.name), costed: callee }))];
}

/**
 * @param {Centre} centre
 * @param {Source} source
 * @returns {(line: number) => HTMLElement[]} What to write below a line.
 */
export function lineCosts(centre, source) {
    const entered = enteredCentres(centre, source);
    /** @type {(title: string, ...parts: HTMLElement[]) => HTMLElement} */
    const label = (title, ...parts) => html("small", { class: "line-costs", title }, ...parts);
    const own = label("The whole centre's, without its callees'.", html("span", {}, "Individual:"), ...lineFigures(centre, "individual"));
    const about = "Its inherited costs. A callee is placed at the only line that names it.";
    return (line) => [
        ...(line === source.first_line ? [own] : []),
        ...entered
            .filter((each) => each.line === line)
            .map(({ costed }) => label(about, centreLink(costed.frame), ...lineFigures(costed, "inherited"))),
    ];
}
