// Names, figures and code, as the tables and panels show them.

import { difference, direction, relativeDifference, signedAmount } from "./change.mjs";
import { IS_DIFF, data } from "./data.mjs";
import { html } from "./dom.mjs";
import { amount, counted, exactAmount, margin, share } from "./units.mjs";

/** @import { Place } from "./data.mjs" */
/** @import { Figure, Measure } from "./measure.mjs" */

const ONLY_IN = { old: "removed", new: "added" };

const RECURSION = "Recursion folds back onto this place. Inside the cycle, inherited cost is a lower bound (≥).";

const KEYWORDS =
    "as async await break const continue dyn else enum fn for if impl in let loop match mod move mut pub ref return " +
    "self static struct trait type unsafe use where while";

const TOKENS = new RegExp(
    [
        String.raw`(?<comment>//.*)`,
        String.raw`(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')`,
        String.raw`(?<keyword>${KEYWORDS.replaceAll(" ", "|")})\b`,
        String.raw`\w+|.`,
    ].join("|"),
    "gsu",
);

/**
 * Where space is short, the path gives way and the function's own name stays.
 * @param {{frame: number, name: string, isRecursive?: boolean}} centre
 * @returns {HTMLElement}
 */
export function nameLabel({ frame, name, isRecursive }) {
    const cut = name.includes("::") ? name.lastIndexOf("::") + 2 : 0;
    const onlyIn = data.frames[frame]?.only_in ?? null;
    return html(
        "span",
        { class: "name", title: name },
        html("span", { class: "path" }, html("bdi", { dir: "ltr" }, name.slice(0, cut))),
        html("span", { class: "leaf" }, name.slice(cut)),
        isRecursive === true && html("span", { class: "tag", title: RECURSION }, "recursive"),
        onlyIn && html("span", { class: "tag" }, ONLY_IN[onlyIn]),
    );
}

/**
 * `src/main.rs:12`
 * @param {number} frame
 * @returns {string | null}
 */
export function whereWritten(frame) {
    const source = data.frames[frame]?.source;
    return source ? `${source.file}:${source.first_line}` : null;
}

/**
 * The figure with every digit, and what it rests on.
 * @param {Measure} measure
 * @param {Figure} figure
 * @returns {string}
 */
function inFull({ metric, total }, figure) {
    /** @type {(value: number, ticks: number) => string} */
    const side = (value, ticks) => exactAmount(metric, value) + (metric.is_sampled ? ` in ${counted(ticks, "tick")}` : "");
    const now = side(figure.value, figure.ticks);
    if (!IS_DIFF) return metric.is_sampled ? `${now}, ${margin(figure.ticks, total.ticks)} points` : now;
    const doubt = direction(metric, figure) === "noise" ? ", which is within the noise" : "";
    return `${side(figure.old, figure.oldTicks)} → ${now}${doubt}`;
}

/**
 * The amount, or with two profiles its change.
 * @param {Measure} measure
 * @param {Figure} figure
 * @param {boolean} isLowerBound
 * @returns {HTMLElement}
 */
export function amountLabel(measure, figure, isLowerBound = false) {
    const { metric } = measure;
    const title = inFull(measure, figure);
    if (IS_DIFF) return html("span", { class: `amount ${direction(metric, figure)}`, title }, difference(metric, figure));
    const text = `${isLowerBound ? "≥" : ""}${amount(metric, figure.value)}`;
    return html("span", { class: figure.value > 0 ? "amount" : "amount same", title }, text);
}

/**
 * The amount and its share, over a bar.
 * @param {Measure} measure
 * @param {Figure} figure
 * @param {boolean} isLowerBound
 * @returns {HTMLElement}
 */
export function figureLabel(measure, figure, isLowerBound = false) {
    const { metric, total } = measure;
    const part = Math.abs(figure.value - figure.old) / Math.max(total.value, total.old, 1);
    const relative = IS_DIFF ? relativeDifference(figure) : share(figure.value, total.value);
    const label = barLabel(part, amountLabel(measure, figure, isLowerBound), figure.weight > 0 ? relative : "");
    if (IS_DIFF) label.classList.add(`got-${direction(metric, figure)}`);
    return label;
}

/**
 * @param {number} part Of one.
 * @param {HTMLElement | string} size
 * @param {string} percent
 * @returns {HTMLElement}
 */
export function barLabel(part, size, percent) {
    const style = `--part: ${(100 * part).toFixed(1)}%`;
    return html("span", { class: "bar", style }, size, html("span", { class: "share" }, percent));
}

/**
 * A figure in words, for a tooltip or a status line.
 * @param {Measure} measure
 * @param {Figure} figure
 * @param {boolean} isLowerBound
 * @returns {string}
 */
export function inWords({ metric, total }, figure, isLowerBound = false) {
    if (IS_DIFF) {
        const doubt = direction(metric, figure) === "noise" ? ", within the noise" : "";
        const change = `${signedAmount(metric, figure)}${doubt}`;
        return `${amount(metric, figure.old)} → ${amount(metric, figure.value)} (${change})`;
    }
    const sampled = metric.is_sampled ? ` ${margin(figure.ticks, total.ticks)}, ${counted(figure.ticks, "tick")}` : "";
    return `${isLowerBound ? "≥" : ""}${amount(metric, figure.value)} (${share(figure.value, total.value)}${sampled})`;
}

/**
 * @param {string} note Backticks mark code in it.
 * @returns {HTMLElement}
 */
export function noteLabel(note) {
    const pieces = note.split("`").map((piece, at) => (at % 2 === 1 ? html("code", {}, piece) : piece));
    return html("p", { class: "note" }, ...pieces);
}

/**
 * One line of Rust, coloured.
 * @param {string} text
 * @returns {HTMLElement}
 */
export function codeLabel(text) {
    const code = html("code");
    for (const { 0: token, groups = {} } of text.matchAll(TOKENS)) {
        const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
        code.append(kind ? html("span", { class: kind }, token) : token);
    }
    code.normalize();
    return code;
}

/**
 * Its text if that is known, or else its function, over its file and line.
 * @param {Place} place
 * @returns {HTMLElement}
 */
export function placeLabel(place) {
    const where = place.file === null ? null : `${place.file}:${place.line}`;
    return html(
        "span",
        { class: "place", title: [place.text, place.function, where].filter(Boolean).join("\n") },
        place.text === null ? html("span", {}, place.function) : codeLabel(place.text),
        where && html("small", {}, html("bdi", { dir: "ltr" }, where)),
    );
}
