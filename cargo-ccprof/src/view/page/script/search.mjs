// Which centres and stacks the search matches.

import { STACKS, ROOT, data, frameOf, markAncestors, parentOf } from "./data.mjs";
import { latest } from "./memo.mjs";
import { state } from "./state.mjs";

/**
 * @typedef {object} Matches
 * @property {boolean[]} frames
 * @property {Uint8Array} atOrAbove For each stack, whether it or an ancestor matches.
 * @property {Uint8Array} atOrBelow The same for it and its descendants.
 * @property {number[]} outermost The matching stacks that are below no other.
 * @property {string | null} fault Why the search is not a valid one.
 */

/**
 * Text matches as it is, in either case. Between slashes it is a regular expression.
 * @param {string} search
 * @returns {{isMatch: (name: string) => boolean, fault: string | null}}
 */
function matcher(search) {
    if (/^\/.+\/$/.test(search)) {
        try {
            const pattern = new RegExp(search.slice(1, -1), "i");
            return { isMatch: (name) => pattern.test(name), fault: null };
        } catch (error) {
            // Browsers put the reason last, after the expression.
            return { isMatch: () => false, fault: String(error).split(": ").at(-1) ?? "" };
        }
    }
    const wanted = search.toLowerCase();
    return { isMatch: (name) => name.toLowerCase().includes(wanted), fault: null };
}

const matchesOf = latest((/** @type {string} */ search) => {
    const { isMatch, fault } = matcher(search);
    const frames = data.frames.map((frame) => isMatch(frame.name));
    const [atOrAbove, matching] = [new Uint8Array(STACKS), new Uint8Array(STACKS)];
    const outermost = [];
    for (let stack = 0; stack < STACKS; stack++) {
        const above = stack === ROOT ? 0 : atOrAbove[parentOf[stack]];
        matching[stack] = frames[frameOf[stack]] ? 1 : 0;
        atOrAbove[stack] = above | matching[stack];
        if (matching[stack] && !above) outermost.push(stack);
    }
    return { frames, atOrAbove, atOrBelow: markAncestors(matching), outermost, fault };
});

/** @returns {Matches | null} `null` without a search. */
export function currentMatches() {
    return state.search === "" ? null : matchesOf(state.search);
}
