// The tree that the flamegraph and the call tree show: from callers to callees, or inverted.
//
// A node stands for a set of stacks, and its children are made when they are first asked for.

import { STACKS, ROOT, childrenOf, data, frameOf, insideCycle, parentOf, reEntered, stacksOf } from "./data.mjs";
import { measureOf, reachedStacks, sum } from "./measure.mjs";
import { latest } from "./memo.mjs";
import { mergedFrame, state } from "./state.mjs";

/** @import { Figure, Measure } from "./measure.mjs" */
/** @import { Matches } from "./search.mjs" */

/**
 * @typedef {object} Tree
 * @property {Measure} measure
 * @property {boolean} isInverted
 * @property {"individual" | "inherited"} weighedBy
 * @property {Uint8Array} reached
 */

/** The frame of an inverted tree's root, which is no centre. */
export const EVERYTHING = -1;

export class TreeNode {
    /** @type {TreeNode[] | undefined} */
    #children;

    /**
     * @param {Tree} tree
     * @param {TreeNode | null} parent
     * @param {number} frame
     */
    constructor(tree, parent, frame) {
        this.tree = tree;
        this.parent = parent;
        this.frame = frame;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        /** @type {number[]} The stacks whose costs it shows. */
        this.stacks = [];
        /** @type {number[]} For each of those, the stack that ends in `frame`: itself, or if inverted an ancestor. */
        this.ends = tree.isInverted ? [] : this.stacks;
        this.weight = 0;
        /** The weight of all that is to its left in a graph. */
        this.start = 0;
    }

    /**
     * @param {number} stack
     * @param {number} end
     * @returns {void}
     */
    add(stack, end) {
        this.stacks.push(stack);
        if (this.tree.isInverted) this.ends.push(end);
        this.weight += this.tree.measure[this.tree.weighedBy].weight[stack];
    }

    /** @returns {string} */
    get name() {
        return this.frame === EVERYTHING ? "All centres" : data.frames[this.frame].name;
    }

    /** @returns {TreeNode[]} The heaviest first. */
    get children() {
        return (this.#children ??= this.#makeChildren());
    }

    /** @returns {TreeNode[]} */
    #makeChildren() {
        /** @type {Map<number, TreeNode>} */
        const byFrame = new Map();
        /** @type {(stack: number, end: number) => void} */
        const place = (stack, end) => {
            if (!this.tree.reached[stack]) return;
            const child = byFrame.get(frameOf[end]) ?? new TreeNode(this.tree, this, frameOf[end]);
            byFrame.set(child.frame, child);
            child.add(stack, end);
        };
        if (this.frame === EVERYTHING) {
            for (let stack = 0; stack < STACKS; stack++) place(stack, stack);
        } else if (this.tree.isInverted) {
            this.ends.forEach((end, at) => end !== ROOT && place(this.stacks[at], parentOf[end]));
        } else {
            for (const stack of this.stacks) childrenOf(stack).forEach((child) => place(child, child));
        }
        const children = [...byFrame.values()].sort((a, b) => b.weight - a.weight || (a.name < b.name ? -1 : 1));
        let start = this.start;
        for (const child of children) {
            child.start = start;
            start += child.weight;
        }
        return children;
    }

    /**
     * @param {"individual" | "inherited"} kind
     * @param {Measure} measure
     * @returns {Figure}
     */
    figure(kind = this.tree.weighedBy, measure = this.tree.measure) {
        return this.frame === EVERYTHING ? measure.total : sum(measure[kind], this.stacks);
    }

    /** @returns {boolean} */
    get isRecursive() {
        return reEntered.size > 0 && this.ends.some((end) => reEntered.has(end));
    }

    /** @returns {boolean} Whether its inherited costs are. */
    get isLowerBound() {
        return insideCycle.size > 0 && this.stacks.some((stack) => insideCycle.has(stack));
    }

    /**
     * Whether it or one of its descendants matches.
     * @param {Matches} matches
     * @returns {boolean}
     */
    leadsTo(matches) {
        const marks = this.tree.isInverted ? matches.atOrAbove : matches.atOrBelow;
        return this.frame === EVERYTHING || this.ends.some((end) => marks[end]);
    }

    /** @returns {TreeNode[]} From the root to this node. */
    get lineage() {
        const nodes = [];
        for (let node = /** @type {TreeNode | null} */ (this); node; node = node.parent) nodes.push(node);
        return nodes.reverse();
    }

    /** @returns {string} What `descend` takes to get here from the root. */
    get path() {
        const names = this.lineage.slice(1).map((node) => node.name);
        return names.join("\n");
    }

    /**
     * Follows a path for as long as it leads to something that has a weight.
     * @param {string} path
     * @returns {TreeNode}
     */
    descend(path) {
        let node = /** @type {TreeNode} */ (this);
        for (const name of path.split("\n")) {
            const child = node.children.find((each) => each.name === name && each.weight > 0);
            if (!child) break;
            node = child;
        }
        return node;
    }
}

/**
 * The root stands for all of one centre's stacks, or without one for the whole profile.
 * @param {Measure} measure
 * @param {boolean} isInverted
 * @param {number | null} merged
 * @returns {TreeNode}
 */
export function plant(measure, isInverted, merged) {
    const reached = reachedStacks();
    if (isInverted && merged === null) {
        const root = new TreeNode({ measure, isInverted, weighedBy: "individual", reached }, null, EVERYTHING);
        root.weight = measure.total.weight;
        return root;
    }
    const root = new TreeNode({ measure, isInverted, weighedBy: "inherited", reached }, null, merged ?? frameOf[ROOT]);
    stacksOf(root.frame).forEach((stack) => root.add(stack, stack));
    return root;
}

const latestTree = latest(plant);

/** @returns {TreeNode} */
export function chosenTree() {
    return latestTree(measureOf(), state.inverted !== "", mergedFrame());
}
