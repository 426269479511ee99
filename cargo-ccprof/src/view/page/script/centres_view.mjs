// The sortable table of centres.

import { chosenCentre, reachedCentres } from "./centres.mjs";
import { costColumns } from "./columns.mjs";
import { nameLabel } from "./labels.mjs";
import { measureOf } from "./measure.mjs";
import { latest } from "./memo.mjs";
import { currentMatches } from "./search.mjs";
import { adjust, go, state } from "./state.mjs";
import { Table } from "./table.mjs";

/** @import { Centre } from "./centres.mjs" */
/** @import { Measure } from "./measure.mjs" */
/** @import { Matches } from "./search.mjs" */
/** @import { Column } from "./table.mjs" */

/** @type {Column<Centre>} */
const NAME_COLUMN = { key: "name", title: "Centre", width: "minmax(160px, 1fr)", cell: nameLabel };

/**
 * @param {Column<Centre>[]} figures
 * @param {Matches | null} matches
 * @param {string} sort
 */
function arrange(figures, matches, sort) {
    const columns = [NAME_COLUMN, ...figures];
    const named = (/** @type {string} */ key) => columns.find((column) => column.key === key);
    const { key, rank } = named(sort.replace(/^-/, "")) ?? named("individual") ?? NAME_COLUMN;
    const matching = reachedCentres().filter((centre) => matches?.frames[centre.frame] ?? true);
    const ranked = matching.map((centre) => ({ centre, size: rank?.(centre) ?? 0 }));
    const rows = ranked.sort((a, b) => b.size - a.size).map(({ centre }) => centre);
    const isReversed = sort === `-${key}`;
    if (isReversed) rows.reverse();
    /** @type {"ascending" | "descending"} */
    const order = isReversed === Boolean(rank) ? "ascending" : "descending";
    return { columns, rows, sorted: { key, order, isReversed } };
}

/**
 * @param {string} name
 * @param {(measure: Measure) => Column<Centre>[]} figuresFor
 * @returns {{element: HTMLElement, render: () => void}}
 */
export function centreTable(name, figuresFor) {
    const latestFigures = latest(figuresFor);
    const latestArrangement = latest(arrange);
    const arrangement = () => latestArrangement(latestFigures(measureOf()), currentMatches(), state.sort);
    /** @type {Table<Centre>} */
    const table = new Table({
        name,
        role: "grid",
        choose: (centre) => adjust({ centre: centre.name }),
        open: (centre) => go({ view: "source", centre: centre.name }),
        sort(key) {
            const { sorted } = arrangement();
            adjust({ sort: sorted.key === key && !sorted.isReversed ? `-${key}` : key });
        },
    });
    const render = () => {
        const { columns, rows, sorted } = arrangement();
        const { frame } = chosenCentre();
        const chosen = rows.findIndex((centre) => centre.frame === frame);
        table.show(columns, rows, chosen, sorted);
    };
    return { element: table.element, render };
}

export const centresView = centreTable("Centres", (measure) => costColumns(measure, "individual"));
