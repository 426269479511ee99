
// Runs after inferno's script, and adjusts it.

// Search the names alone, not the figures that follow them.
function g_to_func(box) {
    return g_to_text(box).replace(/( \u21ba)? \([^(]*\)$/, "");
}

// The rule of `shorten_path` in text.rs, which cuts the labels for viewers that run no script.
function shorten_path(path, columns) {
    if (path.length <= columns) return path;
    if (columns < 4) return "";
    const separator = path.indexOf("::", path.length - columns);
    if (separator >= 0) return ".." + path.slice(separator + 2);
    const name = path.split("::").pop();
    return name.length <= columns ? name : name.slice(0, columns - 2) + "..";
}

// Called after each zoom and each change of the window's width.
function update_text_for_elements(boxes) {
    const INSET = 3;
    const pixels = Number(frames.getAttribute("width"));
    const character = known_font_width || fontsize * fontwidth;
    for (const box of Array.from(boxes)) {
        const [title, rect, label] = box.children;
        const percent = (name) => parseFloat(rect.getAttribute(name));
        const columns = Math.floor(((percent("width") * pixels) / 100 - INSET) / character);
        label.setAttribute("x", format_percent(percent("x") + (100 * INSET) / pixels));
        label.textContent = shorten_path(title.textContent.replace(/ \([^(]*\)$/, ""), columns);
    }
}

// Inside report.html there is no address to keep the zoom and the search in.
if (location.protocol === "about:") history.replaceState = function () {};

// Add the source and the callers to a tooltip only when it is wanted, which keeps the file small.
window.addEventListener("mouseover", function (event) {
    const MOST_CALLERS = 30;
    const box = find_group(event.target);
    const rect = box && find_child(box, "rect");
    if (!rect || rect.firstChild) return;

    const lines = [g_to_text(box)];
    if (box.dataset.source) lines.push("at " + box.dataset.source);
    // Parents come before their children, and lie lower.
    const top = (other) => Number(find_child(other, "rect").getAttribute("y"));
    let y = top(box);
    let callers = 0;
    for (let other = box; other; other = other.previousElementSibling) {
        if (top(other) <= y) continue;
        y = top(other);
        if (++callers <= MOST_CALLERS) lines.push("under " + g_to_func(other));
    }
    if (callers > MOST_CALLERS) lines.push("and " + (callers - MOST_CALLERS) + " more");

    const tooltip = document.createElementNS(rect.namespaceURI, "title");
    tooltip.textContent = lines.join("\n");
    rect.appendChild(tooltip);
});
