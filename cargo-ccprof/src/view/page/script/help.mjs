// The list of keys.

import { html } from "./dom.mjs";

const KEYS = [
    ["1 … 9", "Go to a view"],
    ["/", "Search"],
    ["m, M", "The next metric, and the one before"],
    ["i", "Invert the flamegraph or the call tree"],
    ["s", "The chosen centre's source"],
    ["← ↑ → ↓", "Move between boxes, rows or moments; fold and unfold the tree"],
    ["Enter", "Zoom to a box, or open a row's source"],
    ["Backspace", "Zoom out by one box"],
    ["Esc", "Clear the search, then the zoom, then the merged centre"],
    ["t", "Light or dark"],
    ["?", "This list"],
];

export const helpDialog = html(
    "dialog",
    { "aria-label": "Keys" },
    html("h2", {}, "Keys"),
    html("dl", {}, ...KEYS.flatMap(([key, effect]) => [html("dt", {}, html("kbd", {}, key)), html("dd", {}, effect)])),
    html("p", {}, "The address keeps the view, so Back undoes a step, and a link shows what you see."),
    html("button", { class: "button", click: () => helpDialog.close() }, "Close"),
);
