//! `top` in a real terminal, against a running program.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use ccprof_tests::{Export, Project, Run, ccprof, is_installed, tool};

/// Runs the words after it, and then says how the terminal was left.
const SCRIPT: &str = r#"before=$(stty -g); sh -c 'echo $$ > id; exec "$@"' sh "$@"; status=$?
    [ "$(stty -g)" = "$before" ] && echo "restored after $status"; read line"#;

/// `top`, in a tmux server of its own.
struct Pane {
    socket: PathBuf,
}

impl Pane {
    fn open(project: &Project, variables: &[&str], arguments: &[&str]) -> Self {
        let pane = Self {
            socket: project.scratch().join("tmux"),
        };
        let target = format!("CARGO_TARGET_DIR={}", project.target_dir.display());
        let mut command = pane.tmux(&["new-session", "-d", "-x100", "-y24", "sh", "-c", SCRIPT]);
        command
            .args(["sh", "env", "-uNO_COLOR", &target])
            .args(variables);
        command
            .arg(tool())
            .args(["top", "--interval=300ms"])
            .args(arguments);
        command.current_dir(&project.dir).succeed();
        pane
    }

    fn tmux(&self, words: &[&str]) -> Command {
        let mut command = Command::new("tmux");
        command
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(&self.socket)
            .args(words);
        command
    }

    fn press(&self, keys: &[&str]) -> &Self {
        self.tmux(&["send-keys"]).args(keys).succeed();
        self
    }

    fn resize(&self, width: &str, height: &str) -> &Self {
        self.tmux(&["resize-window", "-x", width, "-y", height])
            .succeed();
        self
    }

    #[track_caller]
    fn until(&self, is_right: impl Fn(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]).succeed().stdout;
            if is_right(&screen) {
                return screen;
            }
            assert!(started.elapsed() < Duration::from_secs(60), "\n{screen}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    #[track_caller]
    fn shows(&self, text: &str) -> String {
        self.until(|screen| screen.contains(text))
    }

    fn has_colour(&self) -> bool {
        let screen = self.tmux(&["capture-pane", "-pe"]).succeed().stdout;
        ["[36m", "[38;"].iter().any(|code| screen.contains(code))
    }

    #[track_caller]
    fn assert_restored(&self, status: i32) {
        self.shows(&format!("restored after {status}"));
        let mut modes = self.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag}"]);
        assert_eq!(modes.succeed().stdout, "0 1\n");
    }
}

impl Drop for Pane {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]).finish();
    }
}

/// It serves until its input is closed.
fn serve(command: &mut Command) -> Child {
    command.arg("steady").stdin(Stdio::piped()).spawn().unwrap()
}

/// The words of a centre's row: CPU, calls, allocations and so on.
fn row<'s>(screen: &'s str, name: &str) -> Vec<&'s str> {
    let line = screen.lines().find(|line| line.ends_with(name));
    line.unwrap_or_default().split_whitespace().collect()
}

fn first_row(screen: &str) -> &str {
    let mut lines = screen.lines().skip_while(|line| !line.ends_with(" centre"));
    lines.nth(1).unwrap_or_default()
}

fn calls(screen: &str, name: &str) -> Option<f64> {
    row(screen, name).get(1)?.replace(',', "").parse().ok()
}

#[test]
fn it_follows_the_projects_run_from_before_its_start_until_after_its_end() {
    if !is_installed("tmux") {
        return;
    }
    let project = Project::fixture("server").with_own_target_dir();
    project
        .ccprof(&["run", "-q", "--heap", "--", "brief"])
        .finish();
    let pane = Pane::open(&project, &[], &[]);
    pane.shows("Waiting for a program");
    let mut server = serve(&mut project.ccprof(&["run", "-q", "--heap", "--"]));

    // Each request takes at least 5 ms, and renders three times.
    let screen = pane.until(|screen| {
        let rates = calls(screen, "server::parse").zip(calls(screen, "server::render"));
        let is_right =
            |(parse, render): (f64, f64)| parse <= 200.0 && (render / parse - 3.0).abs() < 0.1;
        screen.contains("calls/s") && rates.is_some_and(is_right)
    });
    assert!(screen.starts_with(" ccprof top: server  "), "{screen}");
    assert_eq!(
        row(&screen, "server::warm_up")[..6],
        ["·", "·", "·", "·", "48.8", "KiB"]
    );
    assert!(
        screen.contains("<b>␛[31mred") && pane.has_colour(),
        "{screen}"
    );

    let report = project.ccprof(&["report"]).succeed().stdout;
    assert!(
        report.contains("Program    server\n") && report.contains("still running"),
        "{report}"
    );

    sorts_and_drills_down(&pane);
    saves_snapshots(&pane, &project.dir);
    pane.press(&["?"]).shows("Quit; the program runs on");
    pane.press(&["x"]).resize("12", "2").shows("▼live");
    pane.resize("100", "24").shows("allocs/s");

    writeln!(server.stdin.as_ref().unwrap()).unwrap();
    pane.shows("2 processes running");
    pane.shows("server::help_out");

    assert!(server.wait().unwrap().success());
    let screen = pane.shows("ended: it exited with status 0");
    let export = Export::of(&project.target_dir.join("ccprof/latest"));
    let entries = export.row("server::handle;server::parse").get("entries") + 30;
    let words = row(&screen, "server::parse");
    assert!(
        words
            .iter()
            .any(|it| it.replace(',', "") == entries.to_string()),
        "{screen}"
    );
    pane.press(&["q"]).assert_restored(0);
}

fn sorts_and_drills_down(pane: &Pane) {
    let is_first = |name| move |screen: &str| first_row(screen).ends_with(name);
    pane.press(&["2"]).until(is_first("server::render"));
    pane.press(&["Tab"]).until(is_first("server::parse"));
    pane.press(&["Enter"]).shows("server::parse  src/main.rs:");
    pane.press(&["Enter"]).shows("server::handle  src/main.rs:");
    pane.shows("Callees");
    pane.press(&["Left", "Left", "5"])
        .until(is_first("server::warm_up"));
}

fn saves_snapshots(pane: &Pane, folder: &Path) {
    fs::write(folder.join("snapshot-1.ccprof"), "mine").unwrap();
    pane.press(&["s"]).shows("Saved snapshot-2.ccprof");
    assert_eq!(fs::read(folder.join("snapshot-1.ccprof")).unwrap(), b"mine");
    let snapshot = Export::of(&folder.join("snapshot-2.ccprof"));
    assert_eq!(snapshot.row("server::warm_up").counts(), [1, 2, 8_050_000]);
    assert!(snapshot.row("server::handle").get("entries") > 0);
}

#[test]
fn it_watches_a_folder_without_colour_and_leaves_the_terminal_as_it_was() {
    if !is_installed("tmux") {
        return;
    }
    let project = Project::fixture("server");
    let (program, folder) = (project.build(&["--heap"]), project.scratch().join("new"));
    let open = || Pane::open(&project, &["NO_COLOR=1"], &[folder.to_str().unwrap()]);
    let pane = open();
    pane.shows("no such folder yet");
    let mut server = serve(Command::new(program).env("CCPROF_DIR", &folder));
    pane.shows("calls/s");
    assert!(!pane.has_colour());
    pane.press(&["C-c"]).assert_restored(0);

    let pane = open();
    pane.shows("calls/s");
    assert!(server.try_wait().unwrap().is_none());
    server.kill().unwrap();
    server.wait().unwrap();
    let screen = pane.until(|it| it.contains("ended") && it.contains("own costs, totals"));
    // These are the sums of all the intervals that it has read.
    let export = Export::of(&folder);
    let [entries, allocs, _] = export.row("server::handle;server::parse").counts();
    let counts = [entries + 30, allocs + 30].map(|count| count.to_string());
    let shown = row(&screen, "server::parse").join(" ").replace(',', "");
    assert!(
        shown.contains(&format!(" {} ", counts.join(" "))),
        "{screen}"
    );
    let terminate = r#"kill -TERM "$(cat id)""#;
    Command::new("sh")
        .args(["-c", terminate])
        .current_dir(&project.dir)
        .succeed();
    pane.assert_restored(128 + libc::SIGTERM);
}

#[test]
fn without_a_terminal_it_points_to_report() {
    ccprof(&["top"]).fail_with("needs a terminal");
}
