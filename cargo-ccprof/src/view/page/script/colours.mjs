// The colours of the flamegraph's boxes. None carries a meaning that the labels and the lightness do not.

import { direction } from "./change.mjs";
import { IS_DIFF, data } from "./data.mjs";
import { cached } from "./memo.mjs";
import { isDark } from "./theme.mjs";

/** @import { TreeNode } from "./nodes.mjs" */
/** @import { Matches } from "./search.mjs" */

/** Orange and blue come first, which nearly everyone can tell apart. */
const HUES = [62, 240, 160, 335, 100, 290, 200, 22];
const CHANGE_HUES = { more: 48, less: 245 };

/** Each crate with its hue, those with the most centres first. */
export const crateHues = huesByCrate();

/** @returns {Map<string, number>} */
function huesByCrate() {
    const centres = new Map();
    for (const { crate } of data.frames) if (crate !== null) centres.set(crate, (centres.get(crate) ?? 0) + 1);
    const crates = [...centres].sort((a, b) => b[1] - a[1]);
    return new Map(crates.map(([crate], rank) => [crate, HUES[rank % HUES.length]]));
}

/**
 * @param {number} hue
 * @param {number} chroma
 * @param {number} strength From 0, near the background, to 1.
 * @returns {string}
 */
function tint(hue, chroma, strength) {
    const lightness = isDark() ? 0.32 + 0.2 * strength : 0.93 - 0.17 * strength;
    return `oklch(${lightness.toFixed(2)} ${chroma.toFixed(2)} ${hue})`;
}

/** @returns {string} */
export const neutralFill = () => tint(260, 0.01, 0.15);

/** @returns {{text: string, match: string, matchText: string}} */
export function inks() {
    if (isDark()) return { text: "#f4f5f7", match: "#ffe066", matchText: "#16181d" };
    return { text: "#16181d", match: "#1f4fc4", matchText: "#ffffff" };
}

/**
 * @param {string} crate
 * @param {number} shade From 0 to 1.
 * @returns {string}
 */
export function crateFill(crate, shade) {
    return tint((crateHues.get(crate) ?? 0) + Math.round(16 * (0.5 - shade)), 0.1, 0.3 + 0.55 * shade);
}

/**
 * @param {"more" | "less"} way
 * @param {number} part The change, as a part of the larger figure.
 * @returns {string}
 */
export function changeFill(way, part) {
    return tint(CHANGE_HUES[way], 0.03 + 0.1 * part, 0.15 + 0.85 * part);
}

/** The name varies the shade, which tells neighbours apart. */
const shadeOf = cached((/** @type {string} */ name) => {
    const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1009, 7);
    return (hash % 8) / 7;
});

/**
 * @param {TreeNode} node
 * @param {Matches | null} matches
 * @returns {string}
 */
export function fillOf(node, matches) {
    if (matches) return matches.frames[node.frame] ? inks().match : neutralFill();
    if (IS_DIFF) {
        const figure = node.figure();
        const way = direction(node.tree.measure.metric, figure);
        if (way !== "more" && way !== "less") return neutralFill();
        return changeFill(way, Math.sqrt(Math.abs(figure.value - figure.old) / Math.max(figure.value, figure.old)));
    }
    const crate = data.frames[node.frame]?.crate ?? null;
    return crate === null ? neutralFill() : crateFill(crate, shadeOf(node.name));
}
