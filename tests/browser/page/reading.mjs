// Opening the page, and reading what it shows.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

/** @import { Locator, Page } from "playwright-core" */

/** @type {Record<string, number>} */
const UNITS = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, ns: 1, µs: 1e3, ms: 1e6, s: 1e9 };

/**
 * @param {Page} page
 * @param {string} file
 * @param {string} [view] The name of a tab.
 * @returns {Promise<void>}
 */
export async function open(page, file, view) {
    // Zooming is then done by the time that a click is.
    await page.emulateMedia({ reducedMotion: "reduce" });
    await page.goto(pathToFileURL(file).href);
    if (view) await goTo(page, view);
}

/**
 * @param {Page} page
 * @param {string} view
 * @returns {Promise<void>}
 */
export async function goTo(page, view) {
    await page.getByRole("navigation").getByRole("link", { name: view }).click();
    await page.getByRole("region", { name: view, exact: true }).first().waitFor();
}

/**
 * @param {Page} page
 * @param {string} metric
 * @returns {Promise<void>}
 */
export function chooseMetric(page, metric) {
    return page.locator(`.toolbar [data-metric=${metric}]`).click();
}

/**
 * @param {Page} page
 * @param {string} key
 * @returns {string | null}
 */
export function inUrl(page, key) {
    return new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);
}

/**
 * The first number in a text, such as `1,024 bytes` or `−3`.
 * @param {string | null} text
 * @returns {number}
 */
export function numberIn(text) {
    const found = text?.replace("−", "-").match(/-?\d[\d,]*(\.\d+)?/);
    assert.ok(found, `no number in ${text}`);
    return Number(found[0].replaceAll(",", ""));
}

/**
 * A count must be exact, and an amount such as `1.50 KiB` right to its three digits.
 * @param {string | null} text
 * @param {number} expected
 * @returns {void}
 */
export function assertAmount(text, expected) {
    const scale = UNITS[text?.match(/^\D*[\d,.]+ (\p{L}+)/u)?.[1] ?? ""] ?? 1;
    const error = Math.abs(numberIn(text) * scale - expected);
    assert.ok(error <= (scale === 1 ? 0 : 0.0051 * expected), `${text} is not ${expected}`);
}

/**
 * The rows of the table in sight. Each cell has its text, and its title, which gives every digit.
 * @param {Page} page
 * @returns {Promise<{name: string, level: number, cells: Record<string, {text: string, title: string}>}[]>}
 */
export function gridRows(page) {
    return page.locator(".view:not([hidden]) .body .row").evaluateAll((rows) =>
        rows.map((row) => {
            const cells = [...row.children].map((cell) => [
                cell.getAttribute("data-key"),
                { text: (cell.querySelector(".amount") ?? cell).textContent, title: cell.querySelector("[title]")?.getAttribute("title") },
            ]);
            const name = [...row.querySelectorAll(".path, .leaf")].map((part) => part.textContent).join("");
            return { name, level: Number(row.getAttribute("aria-level")), cells: Object.fromEntries(cells) };
        }),
    );
}

/**
 * The texts of some parts of each item.
 * @param {Locator} items
 * @param {string[]} selectors
 * @returns {Promise<string[][]>}
 */
export function partsOf(items, selectors) {
    return items.evaluateAll(
        (all, wanted) => all.map((item) => wanted.map((selector) => item.querySelector(selector)?.textContent ?? "")),
        selectors,
    );
}

const BOX_HEIGHT = 22;

/**
 * Moves the pointer onto the flamegraph.
 * @param {Page} page
 * @param {number} part Of its width.
 * @param {number} depth
 * @returns {Promise<{lines: string[], colour: number[]}>} The tooltip, and the pixel under the label.
 */
export async function pointAt(page, part, depth) {
    const canvas = page.locator(".flame canvas");
    const box = await canvas.boundingBox();
    assert.ok(box);
    const point = { x: part * box.width, y: (depth + 1) * BOX_HEIGHT - 4 };
    await page.mouse.move(box.x + point.x, box.y + point.y);
    const colour = await canvas.evaluate((/** @type {HTMLCanvasElement} */ element, { x, y }) => {
        return [...(element.getContext("2d")?.getImageData(x, y, 1, 1).data ?? [])];
    }, point);
    return { lines: await page.locator(".tooltip:not([hidden]) > *").allTextContents(), colour };
}

/**
 * @param {Page} page
 * @param {number} part
 * @param {number} depth
 * @returns {Promise<void>}
 */
export async function clickBox(page, part, depth) {
    await pointAt(page, part, depth);
    await page.mouse.down();
    await page.mouse.up();
}
