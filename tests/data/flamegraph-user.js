// Searches, hovers and zooms in the flamegraph of the `diamond` case, after its own script has started.

/** @type {string[]} */
const errors = [];
window.addEventListener("error", (event) => errors.push(event.message));

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {Element}
 */
function one(selector, within = document) {
    const found = within.querySelector(selector);
    if (!found) throw new Error(`no ${selector}`);
    return found;
}

/**
 * @param {Element} element
 * @param {string} type
 * @returns {void}
 */
function act(element, type) {
    element.dispatchEvent(new MouseEvent(type, { bubbles: true }));
}

/**
 * Gives the number of boxes that change colour.
 * @param {string} term
 * @returns {number}
 */
function search_for(term) {
    const fills = () => Array.from(document.querySelectorAll("#frames rect"), (rect) => rect.getAttribute("fill"));
    const before = fills();
    window.prompt = () => term;
    act(one("#search"), "click");
    return fills().filter((fill, at) => fill !== before[at]).length;
}

window.addEventListener("load", function () {
    const boxes_matching_a_figure = search_for("entries");
    search_for("leaf");
    const matched = one("#matched").textContent;

    const [right, leaf] = Array.from(document.querySelectorAll("#frames > g")).slice(-2);
    act(one("rect", leaf), "mouseover");
    const tooltip = one("rect > title", leaf).textContent;

    act(one("rect", right), "click");
    const zoomed = [parseFloat(one("rect", right).getAttribute("width") ?? ""), one("text", right).textContent];

    const seen = document.createElementNS(right.namespaceURI, "desc");
    seen.id = "seen";
    seen.textContent = JSON.stringify({ errors, boxes_matching_a_figure, matched, tooltip, zoomed });
    document.documentElement.appendChild(seen);
});
