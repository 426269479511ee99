// The call tree, with individual and inherited figures.

import { chosenCentre } from "./centres.mjs";
import { costColumns } from "./columns.mjs";
import { html } from "./dom.mjs";
import { nameLabel } from "./labels.mjs";
import { latest } from "./memo.mjs";
import { EVERYTHING, chosenTree } from "./nodes.mjs";
import { currentMatches } from "./search.mjs";
import { adjust, go, state } from "./state.mjs";
import { Table } from "./table.mjs";

/** @import { TreeNode } from "./nodes.mjs" */
/** @import { Matches } from "./search.mjs" */
/** @import { Column } from "./table.mjs" */

/** A node starts open if it has this part of the whole. */
const OPEN_FROM = 0.05;
/** After so many rows, nothing more opens by itself. */
const MOST_ROWS_UNASKED = 3000;
/** Deeper rows are indented no further, and show their depth. */
const DEEPEST_INDENT = 24;

/** Which nodes are open, and the rows that follow from that. */
class Outline {
    /** @type {Map<TreeNode, boolean>} */
    #openness = new Map();
    /** @type {TreeNode[]} */
    rows = [];
    /** @type {TreeNode | undefined} */
    chosen;

    /**
     * @param {TreeNode} root
     * @param {Matches | null} matches
     */
    constructor(root, matches) {
        this.root = root;
        this.matches = matches;
        // What was zoomed to in the flamegraph is in sight here.
        this.chosen = root.descend(state.zoom);
        this.chosen.lineage.slice(0, -1).forEach((node) => this.#openness.set(node, true));
        this.#list();
    }

    /**
     * @param {TreeNode} node
     * @returns {boolean}
     */
    isOpen(node) {
        return this.#openness.get(node) ?? false;
    }

    /**
     * @param {TreeNode} node
     * @param {boolean} isOpen
     * @returns {void}
     */
    set(node, isOpen) {
        this.#openness.set(node, isOpen);
        this.#list();
    }

    /**
     * @param {TreeNode} node
     * @returns {boolean}
     */
    #startsOpen(node) {
        if (this.rows.length > MOST_ROWS_UNASKED) return false;
        if (this.matches) return !this.matches.frames[node.frame] && node.leadsTo(this.matches);
        return node === this.root || (!node.tree.isInverted && node.weight > OPEN_FROM * this.root.weight);
    }

    /** During a search, the rows are the matches, the ways to them, and what is opened below them. */
    #list() {
        const { matches } = this;
        this.rows = [];
        const pending = [{ node: this.root, isBelowMatch: false }];
        for (let next = pending.pop(); next; next = pending.pop()) {
            const { node } = next;
            if (matches && !next.isBelowMatch && !node.leadsTo(matches)) continue;
            this.rows.push(node);
            if (!this.#openness.has(node)) this.#openness.set(node, this.#startsOpen(node));
            if (!this.isOpen(node)) continue;
            const isBelowMatch = next.isBelowMatch || Boolean(matches?.frames[node.frame]);
            for (const child of [...node.children].reverse()) pending.push({ node: child, isBelowMatch });
        }
    }
}

const outlineOf = latest((/** @type {TreeNode} */ root, /** @type {Matches | null} */ found) => new Outline(root, found));

const currentOutline = () => outlineOf(chosenTree(), currentMatches());

/**
 * @param {TreeNode} node
 * @returns {void}
 */
function chooseRow(node) {
    currentOutline().chosen = node;
    adjust({ centre: node.frame === EVERYTHING ? "" : node.name });
}

/**
 * @param {TreeNode} node
 * @param {boolean} isOpen
 * @returns {void}
 */
function unfold(node, isOpen) {
    currentOutline().set(node, isOpen);
    chooseRow(node);
}

/**
 * @param {TreeNode} node
 * @returns {HTMLElement}
 */
function branchLabel(node) {
    const outline = currentOutline();
    const isOpen = outline.isOpen(node);
    const twist = html("span", { class: "twist", click: () => unfold(node, !isOpen) });
    twist.addEventListener("dblclick", (event) => event.stopPropagation());
    const style = `--depth: ${Math.min(node.depth, DEEPEST_INDENT)}`;
    return html(
        "span",
        { class: outline.matches?.frames[node.frame] ? "branch match" : "branch", style },
        twist,
        node.depth > DEEPEST_INDENT && html("small", {}, `${node.depth} `),
        nameLabel(node),
    );
}

/** @type {(root: TreeNode) => Column<TreeNode>[]} */
const treeColumns = latest(({ tree }) => {
    const title = tree.isInverted ? "Centre, then its callers" : "Stack";
    const branches = { key: "name", title, width: "minmax(240px, 1fr)", cell: branchLabel };
    const figures = costColumns(tree.measure, tree.weighedBy);
    // Deep names need the room of the last column.
    return [branches, ...(figures.length > 4 ? figures.slice(0, -1) : figures)];
});

/** @type {Table<TreeNode>} */
const treeTable = new Table({
    name: "Call tree",
    role: "treegrid",
    choose: chooseRow,
    open: (node) => go({ view: "source", centre: node.name }),
    attributes: (node) => ({
        "aria-level": node.depth + 1,
        "aria-expanded": node.children.length > 0 ? String(currentOutline().isOpen(node)) : null,
    }),
    keys(node) {
        const isOpen = currentOutline().isOpen(node) && node.children.length > 0;
        const below = currentOutline().rows.find((row) => row.parent === node) ?? node;
        return {
            ArrowRight: () => (isOpen ? chooseRow(below) : unfold(node, true)),
            ArrowLeft: () => (isOpen ? unfold(node, false) : chooseRow(node.parent ?? node)),
        };
    },
});

export const treeView = {
    element: treeTable.element,
    render() {
        const { root, rows, chosen } = currentOutline();
        const { frame } = chosenCentre();
        const isStillChosen = chosen?.frame === frame || (chosen?.frame === EVERYTHING && state.centre === "");
        const index = rows.findIndex((node) => (isStillChosen ? node === chosen : node.frame === frame));
        treeTable.show(treeColumns(root), rows, index);
    },
};
