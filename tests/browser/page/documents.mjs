// The heap's charts, the value sites and the source; and that markup stays text in every view.

import assert from "node:assert/strict";
import { MARKUP, total } from "./model.mjs";
import { assertAmount, goTo, numberIn, open, partsOf } from "./reading.mjs";

/** @import { Page } from "playwright-core" */
/** @import { Export, Input } from "./model.mjs" */

/**
 * @param {Page} page
 * @param {Input} input
 */
export default async function (page, input) {
    await open(page, input.page, "Heap");
    await checkHolders(page, input.export);
    await checkStates(page, input.export);
    await goTo(page, "Values");
    await checkSites(page, input.export);
    await goTo(page, "Overview");
    await page.getByRole("region", { name: "CPU time" }).getByRole("link", { name: "spin" }).click();
    await checkSource(page, input.export);
    await checkMarkup(page);
    await checkLineCosts(page);
}

/**
 * @param {Page} page
 * @param {Export} profile
 * @returns {Promise<any>} The export's census at the chosen moment. The peak has none.
 */
async function chosenCensus(page, profile) {
    const time = Number(await page.getByRole("slider").getAttribute("aria-valuenow"));
    if (time === profile.peak.time) return undefined;
    const census = profile.censuses.find((/** @type {{time: number}} */ each) => each.time === time);
    assert.ok(census, `no census at ${time}`);
    return census;
}

/**
 * @param {Page} page
 * @param {Export} profile
 */
async function checkHolders(page, profile) {
    const holders = () => partsOf(page.locator(".holders li"), ["a", ".amount"]);
    assert.deepEqual((await holders())[0], ["early", "8.00 MiB"]);

    const chart = page.getByRole("slider");
    const width = (await chart.boundingBox())?.width ?? 0;
    await chart.click({ position: { x: 0.85 * width, y: 100 } });
    const clicked = await chart.getAttribute("aria-valuenow");
    assert.ok(Number(clicked) > 0.5 * profile.censuses.at(-1).time);
    await page.mouse.move(0, 0);
    await page.reload();
    assert.equal(await chart.getAttribute("aria-valuenow"), clicked);

    const leaders = new Set();
    await chart.press("Home");
    for (let step = 0; step <= profile.censuses.length; step++) {
        const [census, shown] = [await chosenCensus(page, profile), await holders()];
        leaders.add(shown[0]?.[0]);
        /** @type {[number, number][]} */
        const held = census?.stacks ?? [];
        held.sort((a, b) => b[1] - a[1]).forEach(([stack, bytes], rank) => {
            assertAmount(shown[rank][1], bytes);
            if (rank === 0) assert.equal(shown[0][0], profile.stacks[stack].stack.at(-1));
        });
        await page.keyboard.press("ArrowRight");
    }
    assert.ok(leaders.has("early") && leaders.has(`late ${MARKUP}`), [...leaders].join());
}

/**
 * @param {Page} page
 * @param {Export} profile
 */
async function checkStates(page, profile) {
    await page.getByRole("link", { name: "By state" }).click();
    await page.locator(".states").waitFor();
    await page.getByRole("slider").press("End");
    await page.getByRole("slider").press("ArrowLeft");
    const census = await chosenCensus(page, profile);
    const states = await partsOf(page.locator(".states li"), [".holder", ".amount"]);
    assert.equal(states.length, 4);
    for (const [label, amount] of states) assertAmount(amount, census[label.split(":")[0]]);
}

/**
 * @param {Page} page
 * @param {Export} profile
 */
async function checkSites(page, profile) {
    assert.equal(profile.sites.length, 2);
    for (const site of profile.sites) {
        const card = page.locator("#values .card", { has: page.getByRole("heading", { name: site.name }) });
        const rows = await partsOf(card.locator("tbody tr"), ["td", "td + td"]);
        assert.deepEqual(rows.map(([value, count]) => ({ value, count: numberIn(count), error: 0 })), site.top);
    }
    assert.match(await page.locator("#values").innerText(), /specialise for the value 24: 90.0%/);
}

/**
 * @param {Page} page
 * @param {Export} profile
 */
async function checkSource(page, profile) {
    await page.locator(".lines").waitFor();
    const { source } = profile.frames.find((/** @type {{name: string}} */ frame) => frame.name === "page::spin");
    const rows = await partsOf(page.locator(".lines tbody tr"), ["th", "code", "td"]);
    assert.deepEqual(rows.map(([, text]) => text), source.lines);
    assert.equal(rows[0][0], String(source.first_line));

    /** @type {(line: number) => number} */
    const ticksOn = (line) => {
        const isOnLine = (/** @type {any} */ place) => place.line === line && place.file.endsWith("src/main.rs");
        const samples = profile.samples.filter((/** @type {any} */ sample) => sample.location?.some(isOnLine));
        return total(samples, "ticks", (stack) => stack.at(-1) === "page::spin");
    };
    const shown = await page.locator(".lines tbody tr").evaluateAll((lines) =>
        lines.map((line) => line.querySelector("td")?.title || "0"),
    );
    assert.deepEqual(shown.map(numberIn), rows.map(([line]) => ticksOn(Number(line))));
    assert.ok(shown.some((ticks) => numberIn(ticks) > 0));
}

/**
 * The counts are those of the fixture's loops. `token` has other callers too.
 * @param {Page} page
 */
async function checkLineCosts(page) {
    await goTo(page, "Source");
    const figures = ["entries", "allocs", "bytes"].map((metric) => `[data-metric=${metric}] .amount`);
    /** @type {(code: string) => Promise<string[][]>} */
    const costsAt = (code) => partsOf(page.locator(".lines tr", { hasText: code }).locator(".line-costs"), [".name", ...figures]);
    await page.locator("#source .row", { hasText: "page::render" }).click();
    assert.deepEqual(await costsAt("fn render("), [["", "1", "0", "0 B"]]);
    assert.deepEqual(await costsAt('scc!("escape"'), [["escape", "100", "100", "1.07 KiB"]]);
    assert.deepEqual(await costsAt("token(8);"), [["page::token", "100", "100", "800 B"]]);
    assert.equal(await page.locator(".line-costs").count(), 3);
    await page.locator(".line-costs").getByRole("link", { name: "token" }).click();
    await page.getByRole("heading", { name: "token" }).waitFor();
    assert.deepEqual(await costsAt("fn token("), [["", "440", "440", "8.75 KiB"]]);
}

/** @param {Page} page */
async function checkMarkup(page) {
    assert.ok(await page.getByText("contains source text").isVisible());
    for (const view of ["Overview", "Centres", "Call tree", "Source", "Heap", "Values", "Details"]) {
        await goTo(page, view);
        assert.ok((await page.locator(".view:not([hidden])").textContent())?.includes("<img src=x"), view);
        assert.equal(await page.locator("img").count(), 0);
    }
    assert.equal(await page.locator("script").count(), 2);
}
