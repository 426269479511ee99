// Light or dark: as the system prefers, until the reader says otherwise.

import { go, state } from "./state.mjs";

export const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

/** @returns {boolean} */
export function isDark() {
    return state.theme === "dark" || (state.theme !== "light" && PREFERS_DARK.matches);
}

/** @returns {void} */
export function switchTheme() {
    go({ theme: isDark() ? "light" : "dark" });
}
