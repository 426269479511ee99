// A table that makes elements only for the rows in sight, so that its length does not matter.

import { fill, html, onKey } from "./dom.mjs";

/** @import { Child } from "./dom.mjs" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} [above] A smaller line over the title.
 * @property {string} width As a track of a CSS grid.
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number} [rank] The largest comes first when the column is sorted.
 */

/**
 * @template Row
 * @typedef {object} Behaviour
 * @property {string} name For ids and screen readers.
 * @property {"grid" | "treegrid"} role
 * @property {(row: Row) => void} choose
 * @property {(row: Row) => void} open
 * @property {(key: string) => void} [sort]
 * @property {(row: Row) => Record<string, () => void>} [keys]
 * @property {(row: Row) => Record<string, string | number | null>} [attributes]
 */

const ROW_HEIGHT = 26;
const SPARE_ROWS = 8;

/** @template Row */
export class Table {
    /** @type {Column<Row>[]} */
    #columns = [];
    /** @type {Row[]} */
    #rows = [];
    #chosen = -1;
    /** @type {Map<number, HTMLElement>} By the index of the row. */
    #inSight = new Map();
    #head = html("div", { class: "row head", role: "row" });
    #body = html("div", { class: "body", role: "rowgroup" });
    #behaviour;

    /** @param {Behaviour<Row>} behaviour */
    constructor(behaviour) {
        this.#behaviour = behaviour;
        const attributes = {
            class: "grid",
            role: behaviour.role,
            "aria-label": behaviour.name,
            tabindex: 0,
            scroll: () => this.#drawRows(),
            keydown: (/** @type {KeyboardEvent} */ event) => this.#press(event),
        };
        this.element = html("div", attributes, this.#head, this.#body);
        new ResizeObserver(() => this.#drawRows()).observe(this.element);
    }

    /**
     * @param {Column<Row>[]} columns
     * @param {Row[]} rows
     * @param {number} chosen An index, or -1.
     * @param {{key: string, order: "ascending" | "descending"} | null} sorted
     * @returns {void}
     */
    show(columns, rows, chosen, sorted = null) {
        const isNew = columns !== this.#columns || rows !== this.#rows;
        const hasMoved = chosen !== this.#chosen;
        [this.#columns, this.#rows, this.#chosen] = [columns, rows, chosen];
        // Rows stay while only the choice changes, or a double click would lose its target.
        if (isNew) {
            const hadFocus = this.element.contains(document.activeElement);
            this.element.style.setProperty("--tracks", columns.map((column) => column.width).join(" "));
            this.element.setAttribute("aria-rowcount", String(rows.length + 1));
            this.#body.style.height = `${rows.length * ROW_HEIGHT}px`;
            fill(this.#head, ...columns.map((column) => this.#heading(column, sorted)));
            fill(this.#body, rows.length === 0 && html("p", { class: "empty" }, "No centre matches."));
            this.#inSight.clear();
            if (hadFocus) this.element.focus();
        }
        if (hasMoved) this.#reveal(Math.max(chosen, 0));
        this.#drawRows();
    }

    /**
     * @param {Column<Row>} column
     * @param {{key: string, order: string} | null} sorted
     * @returns {HTMLElement}
     */
    #heading({ key, title, above }, sorted) {
        const { sort } = this.#behaviour;
        const words = [html("small", {}, above ?? ""), html("span", {}, title)];
        return html(
            "div",
            { role: "columnheader", "data-key": key, "aria-sort": sorted?.key === key ? sorted.order : null },
            sort ? html("button", { click: () => sort(key) }, ...words) : html("div", {}, ...words),
        );
    }

    /** @returns {number} */
    get #rowsInSight() {
        return Math.max(1, Math.floor((this.element.clientHeight - this.#head.offsetHeight) / ROW_HEIGHT));
    }

    /**
     * @param {number} index
     * @returns {void}
     */
    #reveal(index) {
        const [lowest, highest] = [(index + 1 - this.#rowsInSight) * ROW_HEIGHT, index * ROW_HEIGHT];
        this.element.scrollTop = Math.min(Math.max(this.element.scrollTop, lowest), highest);
    }

    /** @returns {void} */
    #drawRows() {
        const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
        const end = Math.min(this.#rows.length, first + this.#rowsInSight + 2 * SPARE_ROWS);
        for (const [index, element] of this.#inSight) {
            if (index >= first && index < end) continue;
            element.remove();
            this.#inSight.delete(index);
        }
        // From the last, so that each new row can go before its successor.
        for (let index = end - 1; index >= first; index--) {
            const next = this.#inSight.get(index + 1) ?? null;
            const element = this.#inSight.get(index) ?? this.#body.insertBefore(this.#makeRow(index), next);
            element.setAttribute("aria-selected", String(index === this.#chosen));
            this.#inSight.set(index, element);
        }
        this.element.setAttribute("aria-activedescendant", this.#inSight.get(this.#chosen)?.id ?? "");
    }

    /**
     * @param {number} index
     * @returns {HTMLElement}
     */
    #makeRow(index) {
        const row = this.#rows[index];
        const attributes = {
            id: `${this.#behaviour.name.replaceAll(" ", "-")}-${index}`,
            class: "row",
            role: "row",
            "aria-rowindex": index + 2,
            style: `top: ${index * ROW_HEIGHT}px; height: ${ROW_HEIGHT}px`,
            click: () => this.#behaviour.choose(row),
            dblclick: () => this.#behaviour.open(row),
            ...this.#behaviour.attributes?.(row),
        };
        const cells = this.#columns.map(({ key, cell }) => html("div", { role: "gridcell", "data-key": key }, cell(row)));
        return html("div", attributes, ...cells);
    }

    /**
     * @param {KeyboardEvent} event
     * @returns {void}
     */
    #press(event) {
        if (event.target !== this.element || this.#rows.length === 0) return;
        /** @type {(index: number) => () => void} */
        const moveTo = (index) => () => {
            this.#behaviour.choose(this.#rows[Math.min(Math.max(index, 0), this.#rows.length - 1)]);
        };
        const row = this.#rows[Math.max(this.#chosen, 0)];
        onKey(event, {
            ArrowDown: moveTo(this.#chosen + 1),
            ArrowUp: moveTo(this.#chosen - 1),
            PageDown: moveTo(this.#chosen + this.#rowsInSight),
            PageUp: moveTo(this.#chosen - this.#rowsInSight),
            Home: moveTo(0),
            End: moveTo(Infinity),
            Enter: () => this.#behaviour.open(row),
            ...this.#behaviour.keys?.(row),
        });
    }
}
