// Times the opening of `report.html`, and the frames of its zooming.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

/** @import { Page } from "playwright-core" */

const FLAME = "view=flame&metric=bytes";
const BOX_HEIGHT = 22;
const ZOOMS = 10;

/**
 * @param {Page} page
 * @param {{page: string, rounds: number}} input
 */
export default async function (page, input) {
    const url = pathToFileURL(input.page).href;
    const [overview, flame] = [await timeOpening(page, url, input.rounds), await timeOpening(page, `${url}#${FLAME}`, input.rounds)];

    await page.goto(`${url}#${FLAME}`);
    const upright = await framesOfZooms(page, 3);
    const [invert] = await framesAfter(page, () => page.getByRole("button", { name: "Invert" }).click());
    const frames = [...upright, ...(await framesOfZooms(page, 1))].sort((a, b) => a - b);
    return { overview, flame, invert, usualFrame: frames[Math.floor(0.95 * frames.length)], longestFrame: frames.at(-1) };
}

/**
 * From the start of the navigation, in a new tab, until the frame that follows the script has been drawn.
 * @param {Page} page
 * @param {string} url
 * @param {number} rounds
 * @returns {Promise<number>}
 */
async function timeOpening(page, url, rounds) {
    const times = [];
    for (let round = 0; round < rounds; round++) {
        const tab = await page.context().newPage();
        await tab.addInitScript(() => {
            const markDrawn = () => requestAnimationFrame(() => setTimeout(() => performance.mark("drawn")));
            document.addEventListener("DOMContentLoaded", markDrawn);
        });
        await tab.goto(url);
        const drawn = await tab.waitForFunction(() => performance.getEntriesByName("drawn")[0]?.startTime);
        times.push(await drawn.jsonValue());
        assert.ok(await tab.getByRole("navigation").isVisible());
        await tab.close();
    }
    return Math.min(...times);
}

/**
 * Zooms to boxes all over the upper rows, and each time back out.
 * @param {Page} page
 * @param {number} rows
 * @returns {Promise<number[]>}
 */
async function framesOfZooms(page, rows) {
    const canvas = await page.locator(".flame canvas").boundingBox();
    assert.ok(canvas);
    /** @type {(part: number, depth: number) => Promise<number[]>} */
    const click = (part, depth) =>
        framesAfter(page, () => page.mouse.click(canvas.x + part * canvas.width, canvas.y + (depth + 0.5) * BOX_HEIGHT));
    const frames = [];
    for (let zoom = 0; zoom < ZOOMS; zoom++) {
        frames.push(...(await click((0.6 * (zoom + 0.5)) / ZOOMS, 1 + (zoom % rows))));
        assert.match(page.url(), /zoom=/);
        frames.push(...(await click(0.5, 0)));
        assert.doesNotMatch(page.url(), /zoom=/);
    }
    return frames;
}

/**
 * The time from a click to the next frame, and then between frames until the graph rests.
 * @param {Page} page
 * @param {() => Promise<void>} click
 * @returns {Promise<number[]>}
 */
async function framesAfter(page, click) {
    const watch = await page.evaluateHandle(watchFrames);
    await click();
    return watch.evaluate(({ gaps }) => gaps);
}

/** @returns {{gaps: Promise<number[]>}} */
function watchFrames() {
    /** @type {number[]} */
    const times = [];
    const gaps = new Promise((resolve) => {
        const frame = () => {
            times.push(performance.now());
            if (document.querySelector('.flame[aria-busy="true"]')) requestAnimationFrame(frame);
            else resolve(times.slice(1).map((time, at) => time - times[at]));
        };
        const start = () => {
            times.push(performance.now());
            requestAnimationFrame(frame);
        };
        document.addEventListener("click", start, { capture: true, once: true });
    });
    return { gaps };
}
