// Where in a centre's code its costs arose.

import { data } from "./data.mjs";
import { chosenThread } from "./state.mjs";

/** @import { Place, Spot } from "./data.mjs" */

/**
 * A centre's spots in the chosen thread.
 * @param {Spot[]} spots
 * @param {number} frame
 * @returns {Spot[]}
 */
export function spotsOf(spots, frame) {
    const thread = chosenThread();
    return spots.filter((spot) => spot.frame === frame && (thread === null || spot.thread === thread));
}

/**
 * @param {Spot[]} spots
 * @param {"place" | "line"} key
 * @returns {Map<number, number>}
 */
export function amountsBy(spots, key) {
    const amounts = new Map();
    for (const spot of spots) {
        if (spot[key] !== null) amounts.set(spot[key], (amounts.get(spot[key]) ?? 0) + spot.amount);
    }
    return amounts;
}

/**
 * @param {Spot[]} spots
 * @returns {{place: Place, amount: number}[]} The dearest first.
 */
export function dearestPlaces(spots) {
    const places = [...amountsBy(spots, "place")].map(([place, amount]) => ({ place: data.places[place], amount }));
    return places.sort((a, b) => b.amount - a.amount);
}

/**
 * @param {Spot[]} spots
 * @returns {number}
 */
export function totalOf(spots) {
    return spots.reduce((total, spot) => total + spot.amount, 0);
}
