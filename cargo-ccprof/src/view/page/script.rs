//! The page's script: the modules of `script/`, joined into one, so that building needs no Node.
//!
//! They share one scope, so an `import` must be one line, must not rename, and must name an earlier
//! module; and no two modules may declare the same name.

macro_rules! modules {
    ($($name:ident)*) => {
        [$(include_str!(concat!("script/", stringify!($name), ".mjs"))),*]
    };
}

const MODULES: &[&str] = &modules![
    data dom memo units state theme
    measure search nodes centres spots change
    labels table columns inspector centres_view tree_view line_costs source_view
    colours flame_drawing flame_view heap_chart heap_view
    toolbar help main
];

pub fn bundle() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines());
    lines
        .filter(|line| !line.starts_with("import "))
        .flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"])
        .collect()
}
