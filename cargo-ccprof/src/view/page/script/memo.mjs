// Keeping results, so that a change of view computes only what it changes.

/**
 * Computes again only when the arguments differ from the last ones.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...args: Arguments) => Result} compute
 * @returns {(...args: Arguments) => Result}
 */
export function latest(compute) {
    /** @type {{args: Arguments, result: Result} | undefined} */
    let last;
    return (...args) => {
        if (!last || last.args.some((arg, at) => arg !== args[at])) last = { args, result: compute(...args) };
        return last.result;
    };
}

/**
 * Computes once for each key.
 * @template Key, Result
 * @param {(key: Key) => Result} compute
 * @returns {(key: Key) => Result}
 */
export function cached(compute) {
    /** @type {Map<Key, Result>} */
    const results = new Map();
    return (key) => {
        const result = results.get(key) ?? compute(key);
        results.set(key, result);
        return result;
    };
}
