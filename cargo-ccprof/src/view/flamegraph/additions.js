
// Runs after inferno's script, and adjusts it.

// Search the names alone, not the figures that follow them.
function g_to_func(box) {
    return g_to_text(box).replace(/( \u21ba)? \([^(]*\)$/, "");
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
