// What the flamegraphs' script uses of inferno's.
declare const fontsize: number;
declare const fontwidth: number;
declare const known_font_width: number;
declare function find_child(node: Element, selector: string): Element | undefined;
declare function find_group(node: Element): SVGElement | undefined;
declare function format_percent(percent: number): string;
declare function g_to_text(box: Element): string;
