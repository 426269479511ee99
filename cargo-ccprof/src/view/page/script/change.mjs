// How a figure differs between two profiles.

import { amount, share } from "./units.mjs";

/** @import { Metric } from "./data.mjs" */
/** @import { Figure } from "./measure.mjs" */

/**
 * Whether chance alone could explain the change, by the rule of `analysis/diff`.
 * @param {Metric} metric
 * @param {Figure} figure
 * @returns {boolean}
 */
function isNoise(metric, { value, old }) {
    const { quantum, drift, floor } = metric.noise;
    return Math.abs(value - old) <= Math.sqrt(quantum * (old + value)) + drift * Math.min(old, value) + floor;
}

/**
 * @param {Metric} metric
 * @param {Figure} figure
 * @returns {"more" | "less" | "same" | "noise"}
 */
export function direction(metric, figure) {
    if (figure.value === figure.old) return "same";
    if (isNoise(metric, figure)) return "noise";
    return figure.value > figure.old ? "more" : "less";
}

/**
 * `+1.50 KiB`; after `≈` if the figures are too large to be exact.
 * @param {Metric} metric
 * @param {Figure} figure
 * @returns {string}
 */
export function signedAmount(metric, figure) {
    const rounded = Number.isSafeInteger(Math.max(figure.value, figure.old)) ? "" : "≈";
    if (figure.value === figure.old) return `${rounded}0`;
    const size = amount(metric, Math.abs(figure.value - figure.old)).replace("≈", "");
    return `${rounded}${figure.value > figure.old ? "+" : "−"}${size}`;
}

/**
 * The signed amount, in brackets if it is within the noise.
 * @param {Metric} metric
 * @param {Figure} figure
 * @returns {string}
 */
export function difference(metric, figure) {
    const text = signedAmount(metric, figure);
    return direction(metric, figure) === "noise" ? `(${text})` : text;
}

/**
 * @param {Figure} figure
 * @returns {string}
 */
export function relativeDifference({ value, old }) {
    if (value === old) return "";
    if (old === 0) return "from 0";
    return `${value > old ? "+" : "−"}${share(Math.abs(value - old), old)}`;
}
