// The centres, each summed over its stacks.

import { STACKS, data, frameNamed, frameOf, insideCycle, reEntered } from "./data.mjs";
import { measureOf, reachedStacks, sum } from "./measure.mjs";
import { latest } from "./memo.mjs";
import { state } from "./state.mjs";

/** @import { Figure, Measure } from "./measure.mjs" */

const recursiveFrames = new Set([...reEntered].map((stack) => frameOf[stack]));
const framesInCycles = new Set([...insideCycle].map((stack) => frameOf[stack]));

export class Centre {
    /** @param {number} frame */
    constructor(frame) {
        this.frame = frame;
        this.name = data.frames[frame].name;
        this.isRecursive = recursiveFrames.has(frame);
        /** Whether its inherited costs are. */
        this.isLowerBound = framesInCycles.has(frame);
    }

    /**
     * @param {"individual" | "inherited"} kind
     * @param {Measure} measure
     * @returns {Figure}
     */
    figure(kind, measure) {
        return sum(measure.byCentre()[kind], [this.frame]);
    }
}

const centresAmong = latest((/** @type {Uint8Array} */ reached) => {
    /** @type {Set<number>} */
    const frames = new Set();
    for (let stack = 0; stack < STACKS; stack++) if (reached[stack]) frames.add(frameOf[stack]);
    return [...frames].map((frame) => new Centre(frame)).sort((a, b) => (a.name < b.name ? -1 : 1));
});

/** @returns {Centre[]} Those that the chosen thread reached, in order of name. */
export function reachedCentres() {
    return centresAmong(reachedStacks());
}

/**
 * What ranks a figure: its size, or with two profiles that of its change.
 * @param {Figure} figure
 * @returns {number}
 */
export function importance(figure) {
    return Math.abs(figure.value - figure.old);
}

const dearestFrame = latest((/** @type {Measure} */ measure) => {
    const { value, old } = measure.byCentre().individual;
    const sizes = value.map((figure, frame) => Math.abs(figure - old[frame]));
    return sizes.indexOf(sizes.reduce((most, size) => Math.max(most, size)));
});

/** @returns {Centre} Until the reader chooses, the dearest. */
export function chosenCentre() {
    return new Centre(frameNamed.get(state.centre) ?? dearestFrame(measureOf()));
}
