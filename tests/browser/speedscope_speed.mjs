// Times speedscope from the start of its navigation until it has taken a file in.
//
// The time between its own loading and the choice of the file is left out. So is its drawing, which wants a GPU.

import { pathToFileURL } from "node:url";

/**
 * @param {import("playwright-core").Page} page
 * @param {{app: string, file: string, rounds: number}} input
 */
export default async function (page, input) {
    const times = [];
    for (let round = 0; round < input.rounds; round++) {
        const tab = await page.context().newPage();
        await tab.goto(pathToFileURL(input.app).href);
        const loading = await tab.evaluate(timeOfLoading);
        const reading = await tab.evaluateHandle(watchReading);
        await tab.locator("#file").setInputFiles(input.file);
        times.push(loading + (await reading.evaluate(({ time }) => time)));
        await tab.close();
    }
    return { open: Math.min(...times) };
}

/** @returns {number} */
function timeOfLoading() {
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    return navigation.domContentLoadedEventEnd;
}

/** @returns {{time: Promise<number>}} */
function watchReading() {
    const time = new Promise((resolve) => {
        let chosenAt = NaN;
        document.addEventListener("change", () => (chosenAt = performance.now()), true);
        const check = () => document.body.textContent?.includes("Sandwich") && resolve(performance.now() - chosenAt);
        new MutationObserver(check).observe(document.body, { childList: true, subtree: true });
    });
    return { time };
}
