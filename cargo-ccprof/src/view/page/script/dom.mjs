// Making elements. Strings only ever become text nodes, so nothing from a profile can be markup.

/**
 * @typedef {Node | string | null | false} Child
 * @typedef {Record<string, string | number | null | ((event: any) => void)>} Attributes A function listens.
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function html(tag, attributes = {}, ...children) {
    return dressed(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes, ...children) {
    return dressed(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function dressed(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") element.addEventListener(name, value);
        else if (value !== null) element.setAttribute(name, String(value));
    }
    fill(element, ...children);
    return element;
}

/**
 * Replaces an element's content.
 * @param {Element} element
 * @param {...Child} children
 * @returns {void}
 */
export function fill(element, ...children) {
    element.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

/**
 * @param {string} selector
 * @returns {HTMLElement}
 */
export function one(selector) {
    const found = document.querySelector(selector);
    if (!(found instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
    return found;
}

/**
 * Runs the action, if any, that is listed for a key without modifiers.
 * @param {KeyboardEvent} event
 * @param {Record<string, (() => void) | undefined>} actions
 * @returns {void}
 */
export function onKey(event, actions) {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    event.preventDefault();
    action();
}
