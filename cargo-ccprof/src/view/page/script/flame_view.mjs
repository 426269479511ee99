// The flamegraph: zooming, pointing, and its keys.

import { changeFill, crateFill, crateHues, inks, neutralFill } from "./colours.mjs";
import { IS_DIFF } from "./data.mjs";
import { fill, html, onKey } from "./dom.mjs";
import { BOX_HEIGHT, layOut, paint } from "./flame_drawing.mjs";
import { inWords, whereWritten } from "./labels.mjs";
import { EVERYTHING, chosenTree } from "./nodes.mjs";
import { currentMatches } from "./search.mjs";
import { adjust, go, state } from "./state.mjs";

/** @import { Box, Span } from "./flame_drawing.mjs" */
/** @import { TreeNode } from "./nodes.mjs" */

const ZOOM_MS = 160;
const CRATES_IN_LEGEND = 8;

/**
 * @param {TreeNode} node
 * @returns {string[]} Its figures, a line each.
 */
function costsInWords(node) {
    const { measure } = node.tree;
    const individual = `Individual: ${inWords(measure, node.figure("individual"))}`;
    if (node.tree.weighedBy === "individual") return [individual];
    return [`Inherited: ${inWords(measure, node.figure("inherited"), node.isLowerBound)}`, individual];
}

/**
 * @param {TreeNode} node
 * @returns {string}
 */
function centreName(node) {
    return node.frame === EVERYTHING ? "" : node.name;
}

/** @returns {[string, string][]} Each colour and its meaning. */
function colourKey() {
    if (currentMatches()) {
        return [
            [inks().match, "matches the search"],
            [neutralFill(), "does not"],
        ];
    }
    if (IS_DIFF) {
        return [
            [changeFill("more", 0.8), "more"],
            [changeFill("less", 0.8), "less, or removed"],
            [neutralFill(), "the same, or (within the noise)"],
        ];
    }
    return [...crateHues.keys()].slice(0, CRATES_IN_LEGEND).map((crate) => [crateFill(crate, 0.5), crate]);
}

class FlameView {
    /** @type {TreeNode | undefined} */
    #root;
    /** @type {TreeNode | undefined} */
    #zoomed;
    /** @type {TreeNode | null} Under the pointer, or chosen by key. */
    #pointed = null;
    /** @type {Span} */
    #span = { start: 0, weight: 1 };
    /** @type {Box[]} */
    #boxes = [];
    #animation = 0;

    #canvas = html("canvas", {
        click: (event) => this.#zoomTo(this.#boxAt(event)?.node),
        pointermove: (event) => this.#hover(event),
        pointerleave: () => this.#hover(null),
    });
    #extent = html("div", {}, this.#canvas);
    #scroller = html(
        "div",
        {
            class: "flame",
            role: "application",
            "aria-label": "Flamegraph. The arrow keys move between boxes, and Enter zooms.",
            tabindex: 0,
            scroll: () => this.#paint(),
            keydown: (event) => this.#press(event),
        },
        this.#extent,
    );
    #tooltip = html("div", { class: "tooltip", role: "tooltip", hidden: "" });
    #status = html("p", { class: "status", role: "status" });
    #legend = html("p", { class: "legend" });
    #reset = html("button", { class: "button", click: () => go({ zoom: "" }) }, "Reset zoom");
    element = html(
        "div",
        { class: "flame-view" },
        html("div", { class: "above" }, this.#status, this.#reset),
        this.#scroller,
        this.#legend,
        this.#tooltip,
    );

    constructor() {
        new ResizeObserver(() => this.#draw()).observe(this.#scroller);
    }

    /** @returns {void} */
    render() {
        const root = chosenTree();
        const zoomed = root.descend(state.zoom);
        const [isSameTree, hasZoomed] = [root === this.#root, zoomed !== this.#zoomed];
        [this.#root, this.#zoomed] = [root, zoomed];
        if (hasZoomed) {
            this.#pointed = null;
            this.#tooltip.hidden = true;
        }
        this.#reset.hidden = zoomed === root;
        const described = this.#pointed ?? zoomed;
        fill(this.#status, html("b", {}, described.name), ...costsInWords(described).map((line) => html("span", {}, line)));
        const swatches = colourKey().map(([colour, meaning]) => html("span", { style: `--swatch: ${colour}` }, meaning));
        fill(this.#legend, ...swatches, html("small", {}, "Click a box to zoom. ↺ marks recursion."));

        const isAnimated = isSameTree && hasZoomed && !matchMedia("(prefers-reduced-motion: reduce)").matches;
        this.#moveTo(zoomed, isAnimated ? ZOOM_MS : 0);
        if (hasZoomed) this.#reveal(zoomed.depth);
    }

    /**
     * @param {Span} target
     * @param {number} duration In milliseconds.
     * @returns {void}
     */
    #moveTo(target, duration) {
        const [from, started] = [this.#span, performance.now()];
        const step = () => {
            const left = duration > 0 ? Math.max(1 - (performance.now() - started) / duration, 0) ** 3 : 0;
            this.#span = {
                start: target.start + (from.start - target.start) * left,
                weight: target.weight + (from.weight - target.weight) * left,
            };
            this.#draw();
            this.#scroller.setAttribute("aria-busy", String(left > 0));
            if (left > 0) this.#animation = requestAnimationFrame(step);
        };
        cancelAnimationFrame(this.#animation);
        step();
    }

    /**
     * @param {number} depth
     * @returns {void}
     */
    #reveal(depth) {
        const { scrollTop, clientHeight } = this.#scroller;
        const top = depth * BOX_HEIGHT;
        if (top < scrollTop || top + 3 * BOX_HEIGHT > scrollTop + clientHeight) {
            this.#scroller.scrollTop = top - clientHeight / 3;
        }
    }

    /** @returns {void} */
    #draw() {
        const { clientWidth: width, clientHeight: height } = this.#scroller;
        if (!this.#root || width === 0) return;
        this.#boxes = this.#root.weight > 0 ? layOut(this.#root, this.#span, width) : [];
        const depth = Math.max(this.#boxes.at(-1)?.node.depth ?? 0, this.#zoomed?.depth ?? 0);
        this.#extent.style.height = `${Math.max((depth + 1) * BOX_HEIGHT, height)}px`;
        const [columns, rows] = [width, height].map((pixels) => Math.round(pixels * devicePixelRatio));
        if (this.#canvas.width !== columns || this.#canvas.height !== rows) {
            Object.assign(this.#canvas, { width: columns, height: rows });
            Object.assign(this.#canvas.style, { width: `${width}px`, height: `${height}px` });
        }
        this.#paint();
    }

    /** @returns {void} */
    #paint() {
        if (!this.#zoomed) return;
        const { scrollTop } = this.#scroller;
        const scene = { scrollTop, zoomed: this.#zoomed, outlined: this.#pointed, matches: currentMatches() };
        paint(this.#canvas, this.#boxes, scene);
    }

    /**
     * @param {MouseEvent} event
     * @returns {Box | undefined}
     */
    #boxAt({ offsetX, offsetY }) {
        const depth = Math.floor((offsetY + this.#scroller.scrollTop) / BOX_HEIGHT);
        return this.#boxes.find((box) => box.node.depth === depth && box.left <= offsetX && offsetX < box.right);
    }

    /**
     * @param {TreeNode | undefined} node
     * @returns {void}
     */
    #zoomTo(node) {
        if (node) go({ zoom: node.path, centre: centreName(node) });
    }

    /**
     * @param {MouseEvent | null} event
     * @returns {void}
     */
    #hover(event) {
        const box = event ? this.#boxAt(event) : undefined;
        const pointed = box && !box.isRest ? box.node : null;
        if (pointed !== this.#pointed) {
            this.#pointed = pointed;
            this.#paint();
        }
        this.#canvas.style.cursor = box ? "pointer" : "";
        this.#tooltip.hidden = !box;
        if (!box || !event) return;
        const lines = pointed ? [...costsInWords(pointed), whereWritten(pointed.frame)] : ["Click to see the widest."];
        const title = pointed ? pointed.name : "Stacks too thin to draw";
        fill(this.#tooltip, html("b", {}, title), ...lines.map((line) => line && html("div", {}, line)));
        const { offsetWidth, offsetHeight } = this.#tooltip;
        const fitsBelow = event.clientY + 18 + offsetHeight < innerHeight;
        this.#tooltip.style.left = `${Math.max(Math.min(event.clientX + 12, innerWidth - offsetWidth - 8), 0)}px`;
        this.#tooltip.style.top = `${event.clientY + (fitsBelow ? 18 : -offsetHeight - 10)}px`;
    }

    /**
     * @param {KeyboardEvent} event
     * @returns {void}
     */
    #press(event) {
        const zoomed = this.#zoomed;
        if (!zoomed) return;
        const node = this.#pointed ?? zoomed;
        const inSight = this.#boxes.filter((box) => !box.isRest).map((box) => box.node);
        const row = inSight.filter((each) => each.depth === node.depth);
        /** @type {(target: TreeNode | null | undefined) => () => void} */
        const pointAt = (target) => () => {
            this.#pointed = target ?? node;
            this.#reveal(this.#pointed.depth);
            adjust({ centre: centreName(this.#pointed) });
        };
        onKey(event, {
            ArrowUp: pointAt(node.parent),
            ArrowDown: pointAt(inSight.find((each) => each.parent === node)),
            ArrowLeft: pointAt(row[row.indexOf(node) - 1]),
            ArrowRight: pointAt(row[row.indexOf(node) + 1]),
            Enter: () => this.#zoomTo(node),
            Backspace: () => this.#zoomTo(zoomed.parent ?? zoomed),
        });
    }
}

export const flameView = new FlameView();
