// Runs after inferno's script, and adjusts it.

/* exported update_text_for_elements */

/**
 * Searches the names alone, not the figures that follow them.
 * @param {Element} box
 * @returns {string}
 */
function g_to_func(box) {
    return g_to_text(box).replace(/( [\u21ba\u25b2\u25bc])? \([^(]*\)$/, "");
}

/**
 * The rule of `shorten_path` in text.rs, which cuts the labels for viewers that run no script.
 * @param {string} path
 * @param {number} columns
 * @returns {string}
 */
function shorten_path(path, columns) {
    if (path.length <= columns) return path;
    if (columns < 4) return "";
    const method = /^<(.*?) as .*?>(::.*)$/.exec(path);
    if (method) return shorten_path(method[1] + method[2], columns);
    const separator = path.indexOf("::", path.length - columns);
    if (separator >= 0) return ".." + path.slice(separator + 2);
    const name = path.split("::").pop() ?? path;
    return name.length <= columns ? name : name.slice(0, columns - 2) + "..";
}

/**
 * @param {Element | null | undefined} element
 * @param {string} attribute
 * @returns {number}
 */
function number_in(element, attribute) {
    return parseFloat(element?.getAttribute(attribute) ?? "");
}

/**
 * Called after each zoom and each change of the window's width.
 * @param {ArrayLike<Element>} boxes
 * @returns {void}
 */
function update_text_for_elements(boxes) {
    const INSET = 3;
    const pixels = number_in(document.getElementById("frames"), "width");
    const character = known_font_width || fontsize * fontwidth;
    for (const box of Array.from(boxes)) {
        const [title, rect, label] = box.children;
        const columns = Math.floor(((number_in(rect, "width") * pixels) / 100 - INSET) / character);
        label.setAttribute("x", format_percent(number_in(rect, "x") + (100 * INSET) / pixels));
        label.textContent = shorten_path(title.textContent.replace(/ \([^(]*\)$/, ""), columns);
    }
}

// Inside report.html there is no address to keep the zoom and the search in.
if (location.protocol === "about:") history.replaceState = function () {};

// Add the source and the callers to a tooltip only when it is wanted, which keeps the file small.
window.addEventListener("mouseover", function (event) {
    const MOST_CALLERS = 30;
    const box = event.target instanceof Element && find_group(event.target);
    const rect = box && find_child(box, "rect");
    if (!rect || rect.firstChild) return;

    const lines = [g_to_text(box)];
    if (box.dataset.source) lines.push("at " + box.dataset.source);
    const relation = document.getElementById("frames")?.dataset.inverted === "true" ? "calls " : "under ";
    // Parents come before their children, and lie lower.
    let y = number_in(rect, "y");
    let callers = 0;
    for (let other = box.previousElementSibling; other; other = other.previousElementSibling) {
        const top = number_in(find_child(other, "rect"), "y");
        if (top <= y) continue;
        y = top;
        // The root of an inverted graph is only the total.
        if (relation === "calls " && !other.previousElementSibling) break;
        if (++callers <= MOST_CALLERS) lines.push(relation + g_to_func(other));
    }
    if (callers > MOST_CALLERS) lines.push("and " + (callers - MOST_CALLERS) + " more");

    const tooltip = document.createElementNS(rect.namespaceURI, "title");
    tooltip.textContent = lines.join("\n");
    rect.appendChild(tooltip);
});
