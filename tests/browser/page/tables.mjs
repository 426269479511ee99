// The overview, the table of centres and the call tree.

import assert from "node:assert/strict";
import { MARKUP, centreCosts, centreNames, stackCosts, total } from "./model.mjs";
import { assertAmount, chooseMetric, goTo, gridRows, numberIn, open, partsOf } from "./reading.mjs";

/** @import { Page } from "playwright-core" */
/** @import { Input, Row } from "./model.mjs" */

const METRICS = ["cpu", "bytes", "allocs", "words", "entries", "peak", "live", "void"];

/**
 * @param {Page} page
 * @param {Input & {advice: string}} input
 */
export default async function (page, input) {
    const { stacks, threads } = input.export;
    await open(page, input.page);
    await checkOverview(page, stacks);
    await checkAdvice(page, input.advice);

    await goTo(page, "Centres");
    for (const metric of METRICS) await checkCentres(page, stacks, metric);
    await checkSorting(page);
    await checkNeighbours(page);

    const worker = threads.find((thread) => thread.name !== "main");
    assert.ok(worker);
    await page.getByLabel("Thread").selectOption(worker.name);
    await checkCentres(page, worker.stacks, "allocs");
    assert.ok(await page.locator(".toolbar [data-metric=peak]").isDisabled());
    await page.getByLabel("Thread").selectOption("All threads");

    await goTo(page, "Call tree");
    await checkTree(page, stacks, "bytes");
}

/**
 * @param {Page} page
 * @param {Row[]} stacks
 */
async function checkOverview(page, stacks) {
    for (const metric of ["cpu", "bytes", "peak", "allocs", "entries"]) {
        assertAmount(await page.locator(`.tile[data-metric=${metric}] strong`).textContent(), total(stacks, metric));
    }
    const [used, ...wasted] = ["use", "lag", "drag", "void"].map((state) => total(stacks, state));
    const waste = wasted.reduce((sum, each) => sum + each);
    const shown = numberIn(await page.locator(".tile[data-chart=ldv] strong").textContent());
    assert.ok(Math.abs(shown - (100 * waste) / (waste + used)) < 0.051, String(shown));
    assert.ok((await page.getByRole("region", { name: "Hottest code" }).getByText("(the profiler)").count()) <= 1);
    for (const [title, metric] of Object.entries({ "CPU time": "cpu", "Bytes allocated": "bytes" })) {
        const rows = await partsOf(page.getByRole("region", { name: title }).locator("tbody tr"), [".name", ".amount"]);
        const costOf = (/** @type {string} */ name) => centreCosts(stacks, metric, name).individual;
        const dearest = centreNames(stacks).map(costOf).filter(Boolean).sort((a, b) => b - a);
        assert.deepEqual(rows.map(([name]) => costOf(name)), dearest.slice(0, 8));
        for (const [name, amount] of rows) assertAmount(amount, costOf(name));
    }
}

/**
 * @param {Page} page
 * @param {string} report What `report --advice` prints.
 */
async function checkAdvice(page, report) {
    const titles = await page.locator(".advice h3 > :first-child").allTextContents();
    assert.ok(titles.includes(`Memory that is never read (void) from late ${MARKUP}`), String(titles));
    const voidLink = page.locator(".advice h3 a", { hasText: "(void) from late" });
    assert.match((await voidLink.getAttribute("href")) ?? "", /view=source&metric=void&centre=late/);
    const unwrapped = report.replaceAll(/\s+/g, " ");
    titles.forEach((title, at) => assert.ok(unwrapped.includes(`${at + 1}. ${title}`), title));
}

/**
 * @param {Page} page
 * @param {Row[]} stacks
 * @param {string} metric
 */
async function checkCentres(page, stacks, metric) {
    await chooseMetric(page, metric);
    const rows = await gridRows(page);
    assert.deepEqual(rows.map((row) => row.name).sort(), centreNames(stacks));
    for (const { name, cells } of rows) {
        const shown = { individual: numberIn(cells.individual.title), inherited: numberIn(cells.inherited.title) };
        assert.deepEqual(shown, centreCosts(stacks, metric, name), `${metric} of ${name}`);
        if (metric !== "void") assertAmount(cells.individual.text, shown.individual);
    }
}

/** @param {Page} page */
async function checkSorting(page) {
    await chooseMetric(page, "allocs");
    const sortBy = (/** @type {string} */ key) => page.locator(`#centres .head [data-key=${key}] button`).click();
    /** @type {(key: string, sign: number) => Promise<void>} */
    const assertSorted = async (key, sign) => {
        const figures = (await gridRows(page)).map((row) => numberIn(row.cells[key].title));
        assert.deepEqual(figures, [...figures].sort((a, b) => sign * (a - b)));
    };
    await assertSorted("individual", -1);
    await sortBy("inherited");
    await assertSorted("inherited", -1);
    await sortBy("inherited");
    await assertSorted("inherited", 1);
    await sortBy("name");
    const names = (await gridRows(page)).map((row) => row.name);
    assert.deepEqual(names, [...names].sort());
}

/**
 * The counts are those of the fixture's loops.
 * @param {Page} page
 */
async function checkNeighbours(page) {
    const list = (/** @type {string} */ name) => page.getByRole("complementary").getByRole("region", { name });
    const read = (/** @type {string} */ name) => partsOf(list(name).locator("li"), [".name", ".amount"]);
    await page.locator("#centres .row", { hasText: "page::token" }).click();
    assert.deepEqual(await read("Callers"), [["page::parse", "340"], ["page::render", "100"]]);
    await list("Callers").getByRole("link", { name: "render" }).click();
    await page.getByRole("complementary").getByRole("heading", { name: "render" }).waitFor();
    assert.deepEqual(await read("Callees"), [["escape", "100"], ["page::token", "100"]]);
    await page.locator("#centres .row", { hasText: "page::descend" }).click();
    assert.match(await list("Callers").innerText(), /5 recursive calls/);
}

/**
 * @param {Page} page
 * @param {Row[]} stacks
 * @param {string} metric
 */
async function checkTree(page, stacks, metric) {
    await chooseMetric(page, metric);
    const closed = page.locator("#tree [aria-expanded=false] .twist");
    assert.ok((await closed.count()) > 0);
    while ((await closed.count()) > 0) await closed.first().click();
    const rows = await gridRows(page);
    assert.equal(rows.length, stacks.length);
    /** @type {string[]} */
    let path = [];
    for (const { name, level, cells } of rows) {
        path = [...path.slice(0, level - 1), name];
        const shown = { individual: numberIn(cells.individual.title), inherited: numberIn(cells.inherited.title) };
        assert.deepEqual(shown, stackCosts(stacks, metric, path), path.join(";"));
    }
    await page.getByLabel("Search").fill("escape");
    assert.deepEqual((await gridRows(page)).map((row) => row.name), ["MAIN", "page::render", "escape"]);
}
