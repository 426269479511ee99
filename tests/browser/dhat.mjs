// Opens files in DHAT's viewer, and gives the text that it shows for each.

import { pathToFileURL } from "node:url";

/**
 * @param {import("playwright-core").Page} page
 * @param {{viewer: string, files: string[]}} input
 */
export default async function (page, input) {
    const texts = [];
    for (const file of input.files) {
        await page.goto(pathToFileURL(input.viewer).href);
        await page.locator("input[type=file]").setInputFiles(file);
        await page.locator(".invocation, .error").first().waitFor();
        texts.push(await page.locator("body").innerText());
    }
    return texts;
}
