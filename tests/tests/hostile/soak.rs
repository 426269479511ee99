//! A threaded, allocating server in every mode at once: its memory stays flat and its totals exact.
//! `cargo soak` runs it for thirty minutes.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use ccprof_tests::{Export, Run, tool};

use crate::support::*;

const CONNECTIONS: usize = 4;
const BATCHES: usize = 8;
/// The requests in a batch.
const BATCH: usize = 64;
/// Between rounds of connections. It keeps each server to about a hundredth of a core.
const PAUSE: Duration = Duration::from_millis(200);
/// After the first tenth of the run. The heap's chart and `--ldv`'s eras take under half of it each.
const MOST_GROWTH: u64 = 2 << 20;

/// Knows what the server must have done.
struct Client {
    port: u16,
    random: fastrand::Rng,
    cache: [u8; 256],
    requests: u64,
    stored_bytes: u64,
}

impl Client {
    /// The server's threads work at the same time, each on keys that another had in the round before.
    fn round(&mut self) {
        let connect = |_| TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let mut streams: [_; CONNECTIONS] = std::array::from_fn(connect);
        for _ in 0..BATCHES {
            let mut keys = Vec::from_iter(0..=u8::MAX);
            self.random.shuffle(&mut keys);
            let expected = Vec::from_iter(keys.iter().map(|&key| self.cache[usize::from(key)]));
            for (stream, keys) in streams.iter_mut().zip(keys.chunks(BATCH)) {
                let batch = Vec::from_iter(keys.iter().flat_map(|&key| self.request(key)));
                stream.write_all(&batch).unwrap();
            }
            for (stream, expected) in streams.iter_mut().zip(expected.chunks(BATCH)) {
                let mut answers = [0; BATCH];
                stream.read_exact(&mut answers).unwrap();
                assert_eq!(answers, expected);
            }
        }
    }

    fn request(&mut self, key: u8) -> [u8; 2] {
        let len = self.random.u8(1..);
        self.cache[usize::from(key)] = len;
        self.requests += 1;
        self.stored_bytes += u64::from(len);
        [key, len]
    }

    #[track_caller]
    fn assert_counted(&self, program: &Program, export: &Export) {
        let (requests, stored) = (self.requests, export.row("request;store"));
        assert_eq!(export.row("request").counts(), [requests, 0, 0]);
        assert_eq!(
            export.row("request;render").counts(),
            [requests, 2 * requests, 1008 * requests]
        );
        assert_eq!(stored.counts(), [requests, requests, self.stored_bytes]);
        if program.follows_blocks() {
            let cached: u64 = self.cache.iter().copied().map(u64::from).sum();
            assert_eq!(
                [stored.get("live"), below_main(export, "live")],
                [cached; 2]
            );
        }
        assert_eq!(losses(export), [""; 0]);
    }
}

/// Resident bytes, the recording's among them.
fn resident(server: &Running) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kilobytes = line.unwrap().trim_end_matches("kB").trim();
    kilobytes.parse::<u64>().unwrap() << 10
}

/// Gives a row of the table. It works from copies, so that the checkout can be built meanwhile.
fn soak(program: &Program, duration: Duration) -> String {
    let (copies, recordings) = (scratch(), scratch());
    let [server, reader] = ["server", "cargo-ccprof"].map(|name| copies.path().join(name));
    copy_program(&program.path, &server);
    copy_program(tool(), &reader);
    let mut command = Command::new(server);
    let mut server = Running::start(command.arg("serve").env("CCPROF_DIR", recordings.path()));
    let mut client = Client {
        port: server.line().parse().unwrap(),
        random: fastrand::Rng::with_seed(8),
        cache: [0; 256],
        requests: 0,
        stored_bytes: 0,
    };
    let start = Instant::now();
    let [early, middle, late] = [duration / 10, duration / 2, duration].map(|until| {
        while start.elapsed() < until {
            client.round();
            thread::sleep(PAUSE);
        }
        resident(&server)
    });
    send(libc::SIGKILL, server.id());
    server.wait();

    let mut command = Command::new(reader);
    command.args(["export", "--format", "json"]);
    let json = serde_json::from_str(&command.arg(recordings.path()).succeed().stdout).unwrap();
    let export = Export { json };
    client.assert_counted(program, &export);
    let row = format!(
        "| {} | {} | {} | {} | {} | {} | {:.1}% |",
        program.mode,
        client.requests,
        early >> 10,
        middle >> 10,
        late >> 10,
        bytes_in(recordings.path()) >> 10,
        export.json["run"]["cpu_ns"].as_f64().unwrap() / duration.as_secs_f64() / 1e7,
    );
    assert!(late <= early + MOST_GROWTH, "{row}");
    row
}

fn soak_every_mode(duration: Duration) {
    let programs = Vec::from_iter(every_mode());
    thread::scope(|scope| {
        let start = |program| scope.spawn(move || soak(program, duration));
        let soaks = Vec::from_iter(programs.into_iter().map(start));
        println!(
            "| Mode | Requests | Resident KiB: after a tenth | half-way | at the end | Recording, KiB | CPU |"
        );
        println!("|---|---|---|---|---|---|---|");
        for soak in soaks {
            println!("{}", soak.join().unwrap());
        }
    });
}

#[test]
fn for_a_moment() {
    soak_every_mode(Duration::from_secs(2));
}

#[test]
#[ignore = "`cargo soak` runs it"]
fn for_thirty_minutes() {
    soak_every_mode(Duration::from_secs(30 * 60));
}
