//! What valgrind's DHAT says of a plain program.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::Run;

/// DHAT's program points, without those at which the C library itself called `malloc`.
pub struct Dhat {
    /// Each with its frames, the innermost first.
    pub points: Vec<(Vec<String>, Value)>,
}

impl Dhat {
    /// Runs the program, which must succeed.
    #[track_caller]
    pub fn run(program: &Path) -> Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        let output = format!("--dhat-out-file={}", file.path().display());
        Command::new("valgrind")
            .args(["--tool=dhat", "--num-callers=30", &output])
            .arg(program)
            .succeed();
        let json: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let with_frames = |point: &Value| {
            let frames = point["fs"].as_array().unwrap().iter();
            let frames = frames.map(|frame| {
                json["ftbl"][frame.as_u64().unwrap() as usize]
                    .as_str()
                    .unwrap()
                    .to_owned()
            });
            let frames = frames.filter(|frame| {
                !frame.contains("vgpreload") && !frame.contains("vg_replace_malloc")
            });
            (Vec::from_iter(frames), point.clone())
        };
        let mut points = Vec::from_iter(json["pps"].as_array().unwrap().iter().map(with_frames));
        points.retain(|(frames, _)| {
            !["libc.so", ".c:", ".h:"]
                .iter()
                .any(|sign| frames[0].contains(sign))
        });
        Self { points }
    }

    /// The sum of one of DHAT's figures, such as `tb` for total bytes.
    pub fn total(&self, figure: &str) -> u64 {
        self.points
            .iter()
            .map(|(_, point)| point[figure].as_u64().unwrap())
            .sum()
    }
}
