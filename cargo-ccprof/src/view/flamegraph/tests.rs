use roxmltree::{Document, ParsingOptions};

use crate::analysis::Metric;
use crate::profile::fixtures::{self, AWKWARD_NAMES, Builder};
use crate::profile::{Profile, printable};
use crate::view::flamegraph;

/// A box, as an independent XML reader sees it.
#[derive(Debug)]
struct Drawn {
    title: String,
    label: String,
    fill: String,
    y: u64,
    start: u64,
    width: u64,
}

fn parse(svg: &str) -> Document<'_> {
    let options = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    Document::parse_with_options(svg, options).unwrap()
}

fn draw(profile: &Profile, metric: Metric) -> Vec<Drawn> {
    const INFERNO: &str = "http://github.com/jonhoo/inferno";
    let svg = flamegraph(profile, metric).unwrap();
    let document = parse(&svg);
    let groups = document.descendants().filter(|n| n.has_tag_name("g"));
    groups
        .map(|group| {
            let child = |tag| group.children().find(|n| n.has_tag_name(tag)).unwrap();
            let rect = child("rect");
            let number = |value: Option<&str>| value.unwrap().parse().unwrap();
            Drawn {
                title: child("title").text().unwrap().into(),
                label: child("text").text().unwrap_or("").into(),
                fill: rect.attribute("fill").unwrap().into(),
                y: number(rect.attribute("y")),
                start: number(rect.attribute((INFERNO, "x"))),
                width: number(rect.attribute((INFERNO, "w"))),
            }
        })
        .collect()
}

fn named<'a>(boxes: &'a [Drawn], name: &str) -> &'a Drawn {
    boxes.iter().find(|b| b.title.starts_with(name)).unwrap()
}

#[test]
fn boxes_lie_on_their_parents_in_order_of_name() {
    let boxes = draw(&fixtures::interpreter(), Metric::Allocs);
    let places: Vec<_> = (boxes.iter())
        .map(|b| {
            (
                b.title.split(' ').next().unwrap(),
                (boxes[0].y - b.y) / 18,
                b.start,
                b.width,
            )
        })
        .collect();
    let expected = [
        ("MAIN", 0, 0, 800),
        ("app::main", 1, 0, 798),
        ("app::eval", 2, 0, 48),
        ("app::apply", 3, 0, 8),
        ("app::parse", 2, 48, 700),
        ("layout", 2, 748, 50),
    ];
    assert_eq!(places, expected);
}

#[test]
fn titles_have_units_uncertainty_and_recursion() {
    let profile = fixtures::interpreter();
    let (bytes, cpu) = (draw(&profile, Metric::Bytes), draw(&profile, Metric::Cpu));
    assert_eq!(
        named(&bytes, "app::eval").title,
        "app::eval ↺ (383 KiB, 37.4%; own 255 KiB; 6 entries, 5 recursive)"
    );
    assert_eq!(
        named(&cpu, "app::parse").title,
        "app::parse (100 ms, 50.0% ±6.9, 100 ticks; own 60.0 ms; 3 entries)"
    );
    assert!(named(&cpu, "app::apply").title.contains("↺ (≥26.0 ms"));
}

#[test]
fn a_cut_label_keeps_the_function_name() {
    let name = "app::a_long_module::another_long_module::Lexer::next";
    let profile = Builder::new()
        .counts(&[name], 1, 0, 0)
        .counts(&["other"], 9, 0, 0)
        .build();
    let boxes = draw(&profile, Metric::Entries);
    assert_eq!(named(&boxes, name).label, "..Lexer::next");
}

#[test]
fn the_crate_decides_the_hue() {
    let boxes = draw(&fixtures::interpreter(), Metric::Cpu);
    let hue = |name| {
        let fill = named(&boxes, name)
            .fill
            .trim_matches(|c: char| !c.is_numeric());
        let rgb: Vec<f64> = fill.split(',').map(|n| n.parse().unwrap()).collect();
        f64::atan2(
            3f64.sqrt() * (rgb[1] - rgb[2]),
            2.0 * rgb[0] - rgb[1] - rgb[2],
        )
        .to_degrees()
    };
    assert!((hue("app::parse") - hue("layout")).abs() < 2.0);
    assert!((hue("app::parse") - hue("lexer::")).abs() > 10.0);
    assert_eq!(named(&boxes, "MAIN").fill, "rgb(205,207,212)");
}

#[test]
fn awkward_names_each_get_one_box() {
    let boxes = draw(&fixtures::awkward(), Metric::Entries);
    assert_eq!(boxes.len(), 1 + AWKWARD_NAMES.len());
    for name in AWKWARD_NAMES {
        let title = format!("{} (1 entry, 10.0%; own 1 entry)", printable(name));
        assert!(boxes.iter().any(|b| b.title == title), "{title}");
    }
}

#[test]
fn stacks_that_tie_at_the_limit_are_all_summed_into_a_box() {
    let boxes = draw(&fixtures::uniform_tree(7_000, 7_000), Metric::Entries);
    assert_eq!(boxes[1..].iter().map(|b| b.width).sum::<u64>(), 7_000);
    assert_eq!(named(&boxes, "[smaller stacks]").width, 7_000);
}

#[test]
fn a_deep_stack_stays_below_the_headings() {
    let boxes = draw(&fixtures::uniform_tree(5_000, 1), Metric::Entries);
    assert_eq!((boxes.len(), boxes[5_000].y), (5_001, 60));
}

#[test]
fn a_graph_carries_the_notes() {
    let svg = flamegraph(&fixtures::server(), Metric::Cpu).unwrap();
    assert!(svg.contains("One recording was damaged") && svg.contains("too few to trust"));
}

/// `additions.js` relies on these, so an update of inferno must keep them.
#[test]
fn infernos_script_has_the_parts_that_are_relied_on() {
    let svg = flamegraph(&fixtures::server(), Metric::Cpu).unwrap();
    let document = parse(&svg);
    let script = document.descendants().find(|n| n.has_tag_name("script"));
    let script = script.unwrap().text().unwrap();
    for part in [
        "= g_to_func(e)",
        "function g_to_text(",
        "function find_group(",
        "function find_child(",
        "\"fg:w\"",
        "total_samples",
        "function update_text_for_elements(",
        "known_font_width",
    ] {
        assert!(script.contains(part), "{part}");
    }
}

#[test]
fn no_data_is_explained_instead_of_drawn() {
    let mut profile = Builder::new().build();
    let reason = |profile: &Profile, metric| flamegraph(profile, metric).unwrap_err().to_string();
    assert!(reason(&profile, Metric::Entries).contains("#[cost_centre]"));
    assert!(reason(&profile, Metric::Cpu).contains("--repeat"));
    assert!(reason(&profile, Metric::Wall).contains("--wall"));
    assert!(reason(&profile, Metric::Bytes).contains("Nothing was allocated"));
    profile.run.allocations_seen = false;
    assert!(reason(&profile, Metric::Words).contains("global allocator was out of"));
}
