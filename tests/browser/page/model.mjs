// What the page should show, summed in the plainest way from the JSON export.

/**
 * @typedef {{stack: string[]} & Record<string, any>} Row
 * @typedef {{stacks: Row[], threads: {name: string, stacks: Row[]}[]} & Record<string, any>} Export
 * @typedef {{page: string, export: Export}} Input
 */

export const MARKUP = "</script><img src=x onerror=alert(1)><!--";

/**
 * @param {Row[]} rows
 * @param {string} metric
 * @param {(stack: string[]) => boolean} isCounted
 * @returns {number}
 */
export function total(rows, metric, isCounted = () => true) {
    return rows.filter((row) => isCounted(row.stack)).reduce((sum, row) => sum + row[metric], 0);
}

/**
 * @param {string[]} stack
 * @param {string[]} start
 * @returns {boolean}
 */
export function startsWith(stack, start) {
    return start.every((name, at) => stack[at] === name);
}

/**
 * @param {Row[]} rows
 * @param {string} metric
 * @param {string} name
 * @returns {{individual: number, inherited: number}}
 */
export function centreCosts(rows, metric, name) {
    return {
        individual: total(rows, metric, (stack) => stack.at(-1) === name),
        inherited: total(rows, metric, (stack) => stack.includes(name)),
    };
}

/**
 * @param {Row[]} rows
 * @param {string} metric
 * @param {string[]} path
 * @returns {{individual: number, inherited: number}}
 */
export function stackCosts(rows, metric, path) {
    return {
        individual: total(rows, metric, (stack) => startsWith(stack, path) && stack.length === path.length),
        inherited: total(rows, metric, (stack) => startsWith(stack, path)),
    };
}

/**
 * @param {Row[]} rows
 * @returns {string[]} In order of name.
 */
export function centreNames(rows) {
    return [...new Set(rows.flatMap((row) => row.stack))].sort();
}
