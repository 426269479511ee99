// Shows every view of some pages in every metric, and gives each page's tabs.

import { goTo, open } from "./reading.mjs";

/**
 * @param {import("playwright-core").Page} page
 * @param {string[]} files
 */
export default async function (page, files) {
    const tabs = [];
    for (const file of files) {
        await open(page, file);
        const views = await page.getByRole("navigation").getByRole("link").allTextContents();
        for (const view of views) {
            await goTo(page, view);
            const metrics = await page.locator(".toolbar:not([hidden]) [data-metric]").count();
            for (let step = 0; step < metrics; step++) await page.keyboard.press("m");
        }
        tabs.push(views);
    }
    return tabs;
}
