// Puts the views beside the sections that the page already holds, and shows the one that the URL names.

import { centresView } from "./centres_view.mjs";
import { IS_DIFF, data } from "./data.mjs";
import { html, onKey, one } from "./dom.mjs";
import { flameView } from "./flame_view.mjs";
import { heapView } from "./heap_view.mjs";
import { helpDialog } from "./help.mjs";
import { inspector } from "./inspector.mjs";
import { sourceView } from "./source_view.mjs";
import { follow, go, link, state } from "./state.mjs";
import { PREFERS_DARK, isDark, switchTheme } from "./theme.mjs";
import { focusView, invert, searchBox, stepMetric, toolbar } from "./toolbar.mjs";
import { treeView } from "./tree_view.mjs";

/**
 * @typedef {object} View
 * @property {HTMLElement} section
 * @property {HTMLAnchorElement} tab
 * @property {{element: HTMLElement, render: () => void} | null} content What the script draws in it.
 */

const EXPLORERS = [
    { id: "flame", title: "Flamegraph", content: flameView },
    { id: "centres", title: "Centres", content: centresView },
    { id: "tree", title: "Call tree", content: treeView },
    { id: "source", title: "Source", content: sourceView },
];

/** @returns {View[]} */
function makeViews() {
    /** @type {Map<string, View["content"]>} */
    const contents = new Map(EXPLORERS.map(({ id, content }) => [id, content]));
    const explorers = EXPLORERS.map(({ id, title, content }) =>
        html("section", { id, class: "view explorer", "aria-label": title }, content.element),
    );
    // Without a metric, the overview's notes say why there is nothing to explore.
    if (data.metrics.length > 0) one("#overview").after(...explorers);
    if (data.charts.length > 0) {
        one("#heap").prepend(heapView.element);
        contents.set("heap", heapView);
    }
    const sections = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".view"));
    return [...sections].map((section) => ({
        section,
        tab: html("a", {}, section.getAttribute("aria-label")),
        content: contents.get(section.id) ?? null,
    }));
}

const views = makeViews();
/** @type {View | undefined} */
let shownView;

/** @returns {void} */
function renderPage() {
    const view = views.find(({ section }) => section.id === state.view) ?? views[0];
    const { id } = view.section;
    document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
    for (const { section, tab } of views) {
        section.hidden = section !== view.section;
        tab.href = link({ view: section.id });
        tab.setAttribute("aria-current", section.hidden ? "false" : "page");
    }
    const isExplorer = view.section.classList.contains("explorer");
    toolbar.element.hidden = !isExplorer;
    if (isExplorer) toolbar.render(id === "flame" || id === "tree");
    if (isExplorer && id !== "source") {
        if (inspector.element.parentNode !== view.section) view.section.append(inspector.element);
        inspector.render();
    }
    pointLinks(view.section);
    view.content?.render();
    if (view !== shownView) focusView();
    shownView = view;
}

/**
 * The written sections' links name only what they change. They show all threads, and so do their targets.
 * @param {HTMLElement} section
 * @returns {void}
 */
function pointLinks(section) {
    for (const anchor of /** @type {NodeListOf<HTMLAnchorElement>} */ (section.querySelectorAll("a[data-view]"))) {
        anchor.href = link({ thread: "", search: "", zoom: "", merged: "", ...anchor.dataset });
    }
}

/** @returns {void} */
function stepBack() {
    if (state.search) go({ search: "" });
    else if (state.zoom) go({ zoom: "" });
    else go({ merged: "" });
}

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function pressAnywhere(event) {
    if (event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement || helpDialog.open) return;
    const digits = views.map(({ section }, at) => [String(at + 1), () => go({ view: section.id })]);
    onKey(event, { ...Object.fromEntries(digits), t: switchTheme, "?": () => helpDialog.showModal() });
    if (toolbar.element.hidden) return;
    onKey(event, {
        "/": () => searchBox.select(),
        m: () => stepMetric(1),
        M: () => stepMetric(-1),
        i: invert,
        s: () => go({ view: "source" }),
        Escape: stepBack,
    });
}

if (IS_DIFF) one(".top h1").before(html("span", { class: "tag comparing" }, "old → new"));
one(".top").append(
    html("nav", { "aria-label": "Views" }, ...views.map(({ tab }) => tab)),
    html("button", { class: "icon", title: "Light or dark", "aria-label": "Light or dark", click: switchTheme }, "◐"),
    html("button", { class: "icon", title: "Keys", "aria-label": "Keys", click: () => helpDialog.showModal() }, "?"),
);
one(".top").after(toolbar.element, helpDialog);
document.addEventListener("keydown", pressAnywhere);
PREFERS_DARK.addEventListener("change", renderPage);
follow(renderPage);
