// The note on a peak that is one run's of several, and those on an address that was made for another run.

import assert from "node:assert/strict";
import { chooseMetric, goTo, inUrl, open } from "./reading.mjs";

/** @import { Page } from "playwright-core" */

/**
 * @param {Page} page
 * @param {string} file
 */
export default async function (page, file) {
    await open(page, file);
    await checkPeakNote(page);
    await checkStrayNames(page);
}

/** @param {Page} page */
async function checkPeakNote(page) {
    const note = page.getByText("the largest of 2 processes").filter({ visible: true });
    assert.equal(await page.locator("#overview > .note").and(note).count(), 0);
    assert.equal(await page.locator("#overview .card .note").and(note).count(), 1);
    for (const [view, count] of Object.entries({ Heap: 1, Details: 0, Flamegraph: 0 })) {
        await goTo(page, view);
        assert.equal(await note.count(), count, view);
    }
    for (const [metric, count] of Object.entries({ bytes: 0, peak: 1, void: 1 })) {
        await chooseMetric(page, metric);
        assert.equal(await note.count(), count, metric);
    }
}

/** @param {Page} page */
async function checkStrayNames(page) {
    const notes = page.locator(".note", { hasText: "This page has no" });
    assert.equal(await notes.count(), 0);
    await page.evaluate(() => (location.hash = "view=tree&thread=<img src=z>&metric=wall&centre=gone&merged=page::parse"));
    await notes.first().waitFor();
    const named = (await notes.allTextContents()).map((text) => text.match(/no (.+”)/)?.[1]);
    assert.deepEqual(named, ["thread named “<img src=z>”", "metric named “wall”", "centre named “gone”"]);
    await notes.first().getByRole("link", { name: "Dismiss" }).click();
    await notes.nth(2).waitFor({ state: "detached" });
    assert.deepEqual([inUrl(page, "thread"), inUrl(page, "merged")], [null, "page::parse"]);
}
