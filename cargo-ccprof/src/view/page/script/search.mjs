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
 */

/**
 * Text matches as it is, in either case. Between slashes it is a regular expression, once it is a valid one.
 * @param {string} search
 * @returns {(name: string) => boolean}
 */
function matcher(search) {
    if (/^\/.+\/$/.test(search)) {
        try {
            const pattern = new RegExp(search.slice(1, -1), "i");
            return (name) => pattern.test(name);
        } catch {
            return () => false;
        }
    }
    const wanted = search.toLowerCase();
    return (name) => name.toLowerCase().includes(wanted);
}

const matchesOf = latest((/** @type {string} */ search) => {
    const isMatch = matcher(search);
    const frames = data.frames.map((frame) => isMatch(frame.name));
    const [atOrAbove, matching] = [new Uint8Array(STACKS), new Uint8Array(STACKS)];
    const outermost = [];
    for (let stack = 0; stack < STACKS; stack++) {
        const above = stack === ROOT ? 0 : atOrAbove[parentOf[stack]];
        matching[stack] = frames[frameOf[stack]] ? 1 : 0;
        atOrAbove[stack] = above | matching[stack];
        if (matching[stack] && !above) outermost.push(stack);
    }
    return { frames, atOrAbove, atOrBelow: markAncestors(matching), outermost };
});

/** @returns {Matches | null} `null` without a search. */
export function currentMatches() {
    return state.search === "" ? null : matchesOf(state.search);
}
