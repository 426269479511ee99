// The page for two profiles.

import assert from "node:assert/strict";
import { centreCosts, centreNames } from "./model.mjs";
import { chooseMetric, goTo, gridRows, numberIn, open, partsOf, pointAt } from "./reading.mjs";

/** @import { Page } from "playwright-core" */
/** @import { Export } from "./model.mjs" */

/**
 * The counts are those in the table of the fixture `versions`.
 * @param {Page} page
 * @param {{page: string, old: Export, new: Export}} input
 */
export default async function (page, input) {
    await open(page, input.page);
    assert.ok(await page.getByRole("heading", { name: "The gate FAILED" }).isVisible());
    const leaders = page.getByRole("region", { name: "Allocations" }).locator("tbody tr");
    const expected = [["cache", "+30"], ["legacy", "−5"], ["versions::parse", "+2"]];
    assert.deepEqual(await partsOf(leaders, [".name", ".amount"]), expected);

    await goTo(page, "Centres");
    for (const metric of ["bytes", "entries", "allocs"]) {
        await chooseMetric(page, metric);
        const rows = await gridRows(page);
        assert.deepEqual(rows.map((row) => row.name).sort(), centreNames([...input.old.stacks, ...input.new.stacks]));
        for (const { name, cells } of rows) {
            const [old, now] = [input.old, input.new].map(({ stacks }) => centreCosts(stacks, metric, name));
            assert.deepEqual([cells.old.title, cells.new.title].map(numberIn), [old.individual, now.individual]);
            if (metric !== "bytes") assert.equal(numberIn(cells.inherited.text), now.inherited - old.inherited);
        }
    }
    assert.match(await page.locator("#centres .row", { hasText: "legacy" }).innerText(), /removed/);
    assert.match(await page.locator("#centres .row", { hasText: "cache" }).innerText(), /added/);

    await goTo(page, "Flamegraph");
    await chooseMetric(page, "entries");
    const [grown, shrunk] = [await pointAt(page, 0.3, 1), await pointAt(page, 0.75, 1)];
    assert.deepEqual(grown.lines.slice(0, 2), ["versions::load", "Inherited: 11 → 16 (+5)"]);
    assert.deepEqual(shrunk.lines.slice(0, 2), ["versions::render", "Inherited: 5 → 2 (−3)"]);
    const warmth = (/** @type {number[]} */ [red, , blue]) => red - blue;
    assert.ok(warmth(grown.colour) > 30 && warmth(shrunk.colour) < -30);
}
