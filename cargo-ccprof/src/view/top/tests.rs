use ratatui::Terminal;
use ratatui::backend::TestBackend;

use super::*;
use crate::profile::fixtures::{self, Builder};
use crate::profile::{Category, Profile};

/// The profile's costs fell in two seconds.
fn watching(profile: &Profile) -> (Screen, Reading) {
    let mut reading = Reading {
        interval: Some(Duration::from_secs(2)),
        running: 1,
        ..Reading::default()
    };
    reading.note_process(&profile.run);
    reading
        .activity
        .add(profile, profile.individual_costs(), true, true);
    let mut screen = Screen::new(true);
    screen.follow(&reading);
    (screen, reading)
}

/// Each line's words, without the bars.
fn lines(screen: &mut Screen, reading: &Reading, (width, height): (u16, u16)) -> Vec<String> {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    let drawn = terminal.draw(|frame| screen.draw(frame, reading)).unwrap();
    let words = |y| {
        let line = String::from_iter((0..width).map(|x| drawn.buffer[(x, y)].symbol()));
        let line = line.replace(|c| ('▁'..='▏').contains(&c), "");
        Vec::from_iter(line.split_whitespace()).join(" ")
    };
    (0..height).map(words).collect()
}

#[test]
fn rates_totals_order_and_drilling_down() {
    let (mut screen, reading) = watching(
        &Builder::new()
            .counts(&["serve"], 10, 0, 0)
            .counts(&["serve", "parse"], 30_000, 50, 4096)
            .counts(&["load", "parse"], 1, 0, 0)
            .ticks(&["serve"], Category::Own, 500, &[])
            .build(),
    );
    let mut after = |keys: &str| {
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '←' => KeyCode::Left,
                letter => KeyCode::Char(letter),
            };
            assert_eq!(screen.press(code.into(), &reading), None);
        }
        lines(&mut screen, &reading, (80, 12))[4..].join("\n")
    };
    assert!(after("").starts_with("25.0% 5.0 · · serve\n· 15.0 k 25 2.00 KiB parse\n"));
    assert!(after("2t").starts_with("· 30,001 50 4.00 KiB parse\n500 ms 10 · · serve\n"));
    assert!(after("\n").starts_with(
        "Callers, with its costs under each\n· 30,000 50 4.00 KiB serve\n· 1 · · load\nIts own"
    ));
    assert!(after("←i/SERV\n").starts_with("500 ms 10 50 4.00 KiB serve\n\n"));
    assert!(after("").ends_with("Esc back Tab sort s save t rates i own"));
    assert!(after("←ti").ends_with("Enter open Tab sort s save t totals i callees / filter"));
}

#[test]
fn any_keys_can_be_pressed_at_any_size() {
    use KeyCode::*;

    let letters = "tip/?é09jkgG".chars().map(Char);
    let others = [Enter, Enter, Esc, Up, Down, PageUp, PageDown, Tab, BackTab];
    let keys = Vec::from_iter(letters.chain(others));
    let rng = &mut fastrand::Rng::with_seed(1);
    let empty = (Screen::new(false), Reading::default());
    for (mut screen, reading) in [watching(&fixtures::server()), empty] {
        for _ in 0..1000 {
            screen.press(keys[rng.usize(..keys.len())].into(), &reading);
            let size = (rng.u16(..130) >> rng.u16(..4), rng.u16(..25));
            let shown = lines(&mut screen, &reading, size);
            assert!(size.0 < 40 || size.1 < 3 || shown[0].starts_with("ccprof top"));
        }
    }
}
