//! Renders a table of many rows, with loops, conditions, filters and a macro.

use minijinja::{context, Environment};

const TEMPLATE: &str = "{% macro cell(text) %}<td>{{ text | upper }}</td>{% endmacro %}\
    {% for row in range(rows) %}<tr class=\"{{ loop.cycle('odd', 'even') }}\">\
    {% for word in words %}{% if (row + loop.index) % 3 == 0 %}{{ cell(word ~ row) }}\
    {% else %}<td>{{ word | replace('a', '<a>') }}</td>{% endif %}{% endfor %}</tr>\n{% endfor %}";

fn main() {
    if std::env::args().any(|argument| argument == "--help") {
        return;
    }
    let mut environment = Environment::new();
    environment.add_template("table.html", TEMPLATE).unwrap();
    let template = environment.get_template("table.html").unwrap();
    let words = vec!["alpha", "beta", "gamma", "delta", "epsilon", "zeta"];
    print!(
        "{}",
        template
            .render(context!(rows => 40_000, words => words))
            .unwrap()
    );
}
