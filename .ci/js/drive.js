// Runs a script against headless Chromium: `node drive.js SCRIPT < INPUT.json`.
//
// The script's default export takes a Playwright page and the input. What it returns is printed as JSON.
// A console error, an uncaught exception or a request that leaves the disk is a failure.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const LOCAL = /^(file|data|blob|about):/;

/** @returns {string} */
function chromiumOnPath() {
    const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
    const found = candidates.find((path) => existsSync(path));
    if (!found) throw new Error("chromium is not on PATH");
    return found;
}

const input = await json(process.stdin);
const script = await import(pathToFileURL(process.argv[2]).href);
const browser = await chromium.launch({ executablePath: chromiumOnPath(), args: ["--disable-gpu", "--disable-quic"] });
/** @type {string[]} */
const faults = [];
try {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, offline: true });
    // Generous, for a loaded machine.
    context.setDefaultTimeout(120_000);
    context.on("weberror", (event) => faults.push(`uncaught: ${event.error().stack}`));
    context.on("console", (message) => {
        if (message.type() === "error") faults.push(`console error: ${message.text()}`);
    });
    context.on("request", (request) => {
        if (!LOCAL.test(request.url())) faults.push(`network request: ${request.url()}`);
    });
    const result = await script.default(await context.newPage(), input);
    console.log(JSON.stringify(result ?? null));
} finally {
    await browser.close();
    for (const fault of faults) console.error(fault);
    if (faults.length > 0) process.exitCode = 1;
}
