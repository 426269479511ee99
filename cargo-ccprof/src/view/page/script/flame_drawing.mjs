// Lays out and paints the boxes of a flamegraph. The work follows the pixels, not the number of stacks.

import { difference, direction } from "./change.mjs";
import { fillOf, inks, neutralFill } from "./colours.mjs";
import { IS_DIFF } from "./data.mjs";
import { cached } from "./memo.mjs";
import { amount } from "./units.mjs";

/** @import { TreeNode } from "./nodes.mjs" */
/** @import { Matches } from "./search.mjs" */

/**
 * @typedef {{start: number, weight: number}} Span The part of the root's weight that fills the width.
 * @typedef {{node: TreeNode, left: number, right: number, isRest: boolean}} Box
 * A box that `isRest` stands for its node and the later siblings, which are each too thin to see.
 */

export const BOX_HEIGHT = 22;
const THINNEST = 1.5;
const PADDING = 5;
const NARROWEST_LABEL = 26;
const FONT = `12px ${getComputedStyle(document.body).fontFamily}`;

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = FONT;
const widthOf = cached((/** @type {string} */ text) => ruler.measureText(text).width);

/**
 * @param {TreeNode} root
 * @param {Span} span
 * @param {number} width
 * @returns {Box[]}
 */
export function layOut(root, span, width) {
    /** @type {(weight: number) => number} */
    const x = (weight) => Math.min(Math.max(((weight - span.start) / span.weight) * width, 0), width);
    const boxes = [{ node: root, left: 0, right: width, isRest: false }];
    for (const { node, isRest } of boxes) {
        if (isRest) continue;
        for (const child of node.children) {
            const isThin = (child.weight / span.weight) * width < THINNEST;
            const last = isThin ? node.children[node.children.length - 1] : child;
            const [left, right] = [x(child.start), x(last.start + last.weight)];
            if (right - left > 0.1) boxes.push({ node: child, left, right, isRest: isThin });
            if (isThin || right === width) break;
        }
    }
    return boxes;
}

/** Ever shorter forms of a name: without the trait, then without each leading segment. */
const shortForms = cached((/** @type {string} */ name) => {
    const segments = name.replace(/^<(.+) as .+>::/, "$1::").split("::");
    return [name, ...segments.map((_, first) => segments.slice(first).join("::"))];
});

/**
 * @param {string} name
 * @param {number} room
 * @returns {string}
 */
function fitted(name, room) {
    const forms = shortForms(name);
    const whole = forms.find((form) => widthOf(form) <= room);
    if (whole !== undefined) return whole;
    const last = forms[forms.length - 1];
    const letters = [...last];
    const kept = Math.floor((letters.length * (room - widthOf("…"))) / widthOf(last));
    return `${letters.slice(0, Math.max(kept, 1)).join("")}…`;
}

/**
 * @param {TreeNode} node
 * @returns {string}
 */
function figureText(node) {
    const { metric } = node.tree.measure;
    if (!IS_DIFF) return `${node.tree.weighedBy === "inherited" && node.isLowerBound ? "≥" : ""}${amount(metric, node.weight)}`;
    const figure = node.figure();
    return direction(metric, figure) === "same" ? "" : difference(metric, figure);
}

/**
 * The name, and at the right the figure if there is room for both.
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {number} top
 * @returns {void}
 */
function paintLabel(context, { node, left, right }, top) {
    const mark = node.isRecursive ? " ↺" : "";
    const room = right - left - 2 * PADDING - widthOf(mark);
    const baseline = top + BOX_HEIGHT / 2 + 3.5;
    const figure = room > 80 ? figureText(node) : "";
    const figureRoom = widthOf(figure) + 2 * PADDING;
    // `Type::method` says more than `method` and a figure.
    const hasFigure = figure !== "" && widthOf(shortForms(node.name).at(-2) ?? "") + figureRoom <= room;
    const name = fitted(node.name, hasFigure ? room - figureRoom : room);
    context.fillText(name + mark, left + PADDING, baseline, right - left - PADDING);
    if (!hasFigure) return;
    context.globalAlpha *= 0.75;
    context.fillText(figure, right - PADDING - widthOf(figure), baseline);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Box[]} boxes
 * @param {{scrollTop: number, zoomed: TreeNode, outlined: TreeNode | null, matches: Matches | null}} scene
 * @returns {void}
 */
export function paint(canvas, boxes, { scrollTop, zoomed, outlined, matches }) {
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const ink = inks();
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, canvas.width / devicePixelRatio, canvas.height / devicePixelRatio);
    context.font = FONT;
    for (const box of boxes) {
        const { node, isRest } = box;
        const top = node.depth * BOX_HEIGHT - scrollTop;
        if (top < -BOX_HEIGHT || top > canvas.height / devicePixelRatio) continue;
        const left = Math.round(box.left);
        const width = Math.max(Math.round(box.right) - left - 1, 1);
        context.globalAlpha = node.depth < zoomed.depth ? 0.6 : 1;
        context.fillStyle = isRest ? neutralFill() : fillOf(node, matches);
        context.fillRect(left, top, width, BOX_HEIGHT - 1);
        if (isRest) continue;
        if (node === outlined) {
            context.strokeStyle = ink.text;
            context.lineWidth = 2;
            context.strokeRect(left + 1, top + 1, width - 2, BOX_HEIGHT - 3);
        }
        context.fillStyle = matches?.frames[node.frame] ? ink.matchText : ink.text;
        if (width >= NARROWEST_LABEL) paintLabel(context, box, top);
    }
}
