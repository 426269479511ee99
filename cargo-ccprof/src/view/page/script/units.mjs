// Numbers as people read them, worded as in `units.rs`.

/** @import { Metric } from "./data.mjs" */

const GROUPED = new Intl.NumberFormat("en-US");

/**
 * A tie goes to the even digit, as in Rust, so that a figure reads the same in every part of the page.
 * @param {number} value
 * @param {number} decimals
 * @returns {string}
 */
function fixed(value, decimals) {
    const isTie = (value * 2 ** (decimals + 1)) % 2 === 1;
    const below = Math.floor(value * 10 ** decimals);
    return (isTie && below % 2 === 0 ? below / 10 ** decimals : value).toFixed(decimals);
}

/**
 * Above 2^53 a number's last digits are lost, so they are not shown.
 * @param {number} number
 * @returns {string}
 */
export function count(number) {
    return Number.isSafeInteger(number) ? GROUPED.format(number) : `≈${number.toExponential(3).replace("+", "")}`;
}

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string}
 */
export function counted(number, noun) {
    return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Three significant digits in the largest unit that fits; whole numbers in the smallest.
 * @param {number} number
 * @param {number} step
 * @param {string[]} units
 * @returns {string}
 */
function scaled(number, step, units) {
    let [value, unit] = [number, 0];
    while (Math.round(value) >= step && unit + 1 < units.length) {
        value /= step;
        unit += 1;
    }
    const decimals = unit === 0 ? 0 : [99.95, 9.995].filter((limit) => value < limit).length;
    return `${fixed(value, decimals)} ${units[unit]}`;
}

/**
 * @param {number} number
 * @returns {string}
 */
export function bytes(number) {
    return scaled(number, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);
}

/**
 * @param {number} ns
 * @returns {string}
 */
export function time(ns) {
    return ns === 0 ? "0 s" : scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
}

/**
 * @param {number} byteMs
 * @returns {string}
 */
export function byteTime(byteMs) {
    if (byteMs === 0) return "0";
    return byteMs < 1000 ? `${byteMs} B·ms` : `${bytes(Math.floor(byteMs / 1000))}·s`;
}

const UNITS = {
    time: { short: time, smallest: " ns" },
    bytes: { short: bytes, smallest: " bytes" },
    byte_time: { short: byteTime, smallest: " byte-milliseconds" },
    count: { short: count, smallest: "" },
};

/**
 * @param {Metric} metric
 * @param {number} value
 * @returns {string}
 */
export function amount(metric, value) {
    return UNITS[metric.unit].short(value);
}

/**
 * With every digit that is known.
 * @param {Metric} metric
 * @param {number} value
 * @returns {string}
 */
export function exactAmount(metric, value) {
    return count(value) + UNITS[metric.unit].smallest;
}

/**
 * A share that is not nothing never reads as nothing.
 * @param {number} part
 * @param {number} whole
 * @returns {string}
 */
export function share(part, whole) {
    const percent = (100 * part) / Math.max(whole, 1);
    return part > 0 && percent < 0.05 ? "<0.1%" : `${fixed(percent, 1)}%`;
}

/**
 * The longer arm of Wilson's 95% interval, in percentage points, as in `analysis/trust.rs`.
 * @param {number} ticks
 * @param {number} total
 * @returns {string}
 */
export function margin(ticks, total) {
    const z = 1.96;
    const n = Math.max(total, 1);
    const seen = ticks / n;
    const scale = 1 + (z * z) / n;
    const middle = (seen + (z * z) / (2 * n)) / scale;
    const halfWidth = (z * Math.sqrt((seen * (1 - seen)) / n + (z * z) / (4 * n * n))) / scale;
    return `±${fixed(Math.max(100 * (halfWidth + Math.abs(middle - seen)), 0.1), 1)}`;
}
