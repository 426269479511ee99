// The flamegraph: where its boxes are, and zooming, searching, inverting, the keys, the URL and the themes.

import assert from "node:assert/strict";
import { startsWith, total } from "./model.mjs";
import { assertAmount, chooseMetric, clickBox, inUrl, open, pointAt } from "./reading.mjs";

/** @import { Page } from "playwright-core" */
/** @import { Input, Row } from "./model.mjs" */

/** A box with less than this part of the width is not pointed at. */
const NARROWEST = 0.03;

/**
 * @param {Page} page
 * @param {Input} input
 */
export default async function (page, input) {
    const { stacks } = input.export;
    await open(page, input.page, "Flamegraph");
    for (const metric of ["cpu", "bytes", "allocs"]) {
        await chooseMetric(page, metric);
        await checkBoxes(page, stacks, metric, ["MAIN"]);
    }
    await checkZoom(page, stacks);
    await checkSearch(page);

    await page.getByRole("button", { name: "Invert" }).click();
    const inverted = stacks.map((row) => ({ ...row, stack: ["All centres", ...[...row.stack].reverse()] }));
    await checkBoxes(page, inverted, "allocs", ["All centres"]);
    await page.reload();
    await checkBoxes(page, inverted, "allocs", ["All centres"]);

    await checkThemes(page);
    await checkKeys(page, input.page);
}

/**
 * Points near both ends of the box for `path` and of each below it. The widest sibling is at the left.
 * @param {Page} page
 * @param {Row[]} rows
 * @param {string} metric
 * @param {string[]} path
 */
async function checkBoxes(page, rows, metric, path, left = 0, width = 1) {
    const weightOf = (/** @type {string[]} */ start) => total(rows, metric, (stack) => startsWith(stack, start));
    for (const part of [left + 0.01, left + width - 0.01]) {
        const { lines, colour } = await pointAt(page, part, path.length - 1);
        assert.equal(lines[0], path.at(-1));
        assertAmount(lines[1], weightOf(path));
        assert.equal(colour[3], 255, `${path} is painted`);
    }
    const names = new Set(rows.filter((row) => startsWith(row.stack, path)).flatMap((row) => row.stack[path.length] ?? []));
    const children = [...names].sort().map((name) => [...path, name]);
    let start = left;
    for (const child of children.sort((a, b) => weightOf(b) - weightOf(a))) {
        const childWidth = (width * weightOf(child)) / weightOf(path);
        if (childWidth >= NARROWEST) await checkBoxes(page, rows, metric, child, start, childWidth);
        start += childWidth;
    }
}

/**
 * By allocations, `parse` has the first 60% of the second row, and `render` the next 35%.
 * @param {Page} page
 * @param {Row[]} stacks
 */
async function checkZoom(page, stacks) {
    await clickBox(page, 0.8, 1);
    assert.equal(inUrl(page, "zoom"), "page::render");
    await checkBoxes(page, stacks, "allocs", ["MAIN", "page::render"]);
    await page.reload();
    await checkBoxes(page, stacks, "allocs", ["MAIN", "page::render"]);

    const reset = page.getByRole("button", { name: "Reset zoom" });
    await page.goBack();
    await reset.waitFor({ state: "hidden" });
    assert.equal((await pointAt(page, 0.1, 1)).lines[0], "page::parse");

    await page.emulateMedia({ reducedMotion: "no-preference" });
    await clickBox(page, 0.8, 1);
    await page.locator(".flame[aria-busy=false]").waitFor();
    await checkBoxes(page, stacks, "allocs", ["MAIN", "page::render"]);
    await page.emulateMedia({ reducedMotion: "reduce" });
    await reset.click();
    assert.equal(inUrl(page, "zoom"), null);
}

/**
 * @param {Page} page
 * @param {number} part
 * @param {number} depth
 * @returns {Promise<number>} From 0 to 255.
 */
async function lightnessAt(page, part, depth) {
    const [red, green, blue] = (await pointAt(page, part, depth)).colour;
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** @param {Page} page */
async function checkSearch(page) {
    const [search, summary] = [page.getByLabel("Search"), page.locator(".matched")];
    await search.fill("TOKEN");
    assert.match(await summary.innerText(), /^1 centre: 440 /);
    // Whoever sees no hue still sees the match.
    assert.ok((await lightnessAt(page, 0.3, 1)) - (await lightnessAt(page, 0.3, 2)) > 100);
    // The `token` below `parse` counts once.
    await search.fill("/(parse|token)$/");
    assert.match(await summary.innerText(), /^2 centres: 440 /);
    assert.match(await page.locator(".legend").innerText(), /matches the search/);
    await search.fill("/(/");
    assert.equal(await summary.innerText(), "Not a regular expression: unterminated group");
    assert.equal(await search.getAttribute("aria-invalid"), "true");
    await search.fill("[");
    assert.equal(await summary.innerText(), "No centre matches");
    assert.equal(await search.getAttribute("aria-invalid"), "false");
    await search.press("Escape");
    assert.equal(inUrl(page, "search"), null);
}

/** @param {Page} page */
async function checkThemes(page) {
    assert.ok((await lightnessAt(page, 0.3, 1)) > 150);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.waitForFunction(() => document.documentElement.style.colorScheme === "dark");
    assert.ok((await lightnessAt(page, 0.3, 1)) < 120);
    await page.getByRole("button", { name: "Light or dark" }).click();
    assert.equal(inUrl(page, "theme"), "light");
    assert.ok((await lightnessAt(page, 0.3, 1)) > 150);
}

/**
 * From the overview to a centre's source, without the pointer.
 * @param {Page} page
 * @param {string} file
 */
async function checkKeys(page, file) {
    await page.mouse.move(0, 0);
    await open(page, file);
    /** @type {[string[], string, string | null][]} The keys, and then a part of the URL and its value. */
    const steps = [
        [["2"], "view", "flame"],
        [["m", "m"], "metric", "allocs"],
        [["ArrowDown", "ArrowRight", "Enter"], "zoom", "page::render"],
        [["Backspace"], "zoom", null],
        [["i"], "inverted", "yes"],
        [["i", "4", "Home", "ArrowDown", "ArrowRight"], "centre", "page::token"],
        [["3", "/", "s", "p", "i", "n", "Enter", "Home"], "centre", "page::spin"],
        [["Enter"], "view", "source"],
        [["Escape"], "search", null],
    ];
    for (const [keys, part, value] of steps) {
        for (const key of keys) await page.keyboard.press(key);
        assert.equal(await page.evaluate((name) => new URLSearchParams(location.hash.slice(1)).get(name), part), value, `${keys}`);
    }
    await page.keyboard.press("?");
    assert.ok(await page.getByRole("dialog", { name: "Keys" }).isVisible());
}
