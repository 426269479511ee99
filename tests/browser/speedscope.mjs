// Opens files in speedscope, and gives the Sandwich view's table for each profile in each of them.

import { pathToFileURL } from "node:url";

/**
 * @param {import("playwright-core").Page} page
 * @param {{app: string, files: {path: string, profiles: number}[]}} input
 */
export default async function (page, input) {
    // The table makes only the rows that fit.
    await page.setViewportSize({ width: 800, height: 1000 });
    // The list of profiles is a table too, but has no shares.
    const rows = page.locator("tr", { hasText: "%)" });
    const files = [];
    for (const { path, profiles } of input.files) {
        await page.goto(pathToFileURL(input.app).href);
        await page.locator("#file").setInputFiles(path);
        await page.getByText("Sandwich").click();
        const tables = [];
        for (let number = 1; number <= profiles; number++) {
            if (number > 1) await page.keyboard.press("n");
            if (profiles > 1) await page.getByText(`(${number}/${profiles})`).first().waitFor();
            await rows.first().waitFor();
            tables.push(await rows.evaluateAll(cellTexts));
        }
        files.push(tables);
    }
    return files;
}

/** @param {Element[]} rows */
function cellTexts(rows) {
    return rows.map((row) => Array.from(row.children, (cell) => cell.textContent));
}
