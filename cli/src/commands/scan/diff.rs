//! `faial-rs scan diff`.

use crate::status::Status;
use crate::terminal::{self, escape};
use crate::text::count;
use scan::{Move, Results, Standing};
use std::path::PathBuf;
use verifier::{Check, Error};

#[derive(clap::Args)]
pub struct Args {
    /// The folder of the earlier scan
    old: PathBuf,
    /// The folder of the later one
    new: PathBuf,
    /// Text, or a line of JSON for each move
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(serde::Serialize)]
struct Line {
    version: u32,
    #[serde(flatten)]
    change: Move,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let (old, new, mut moves) = (Results::open(&args.old)?, Results::open(&args.new)?, 0);
    old.doubts().into_iter().chain(new.doubts()).for_each(|doubt| terminal::warning(&doubt));
    scan::diff(&old, &new, &mut |change| {
        moves += 1;
        let line = match args.format {
            Format::Text => describe(&change),
            Format::Json => serde_json::to_string(&Line { version: 1, change }).unwrap_or_default(),
        };
        terminal::print(&(escape(&line) + "\n"))
    })?;
    terminal::eprint(&format!("{} moved\n", if moves == 0 { "no verdict".into() } else { count(moves, "verdict") }));
    Ok(if moves == 0 { Status::Success } else { Status::Alarm })
}

fn describe(Move { file, kernel, before, after }: &Move) -> String {
    let subject = kernel.as_ref().map_or(file.to_string(), |kernel| format!("{file}: {kernel}"));
    let (
        Standing::Checked { verdicts: old, has_precondition: had },
        Standing::Checked { verdicts: new, has_precondition: has },
    ) = (before, after)
    else {
        return format!("{subject}: {} → {}", in_brief(before), in_brief(after));
    };
    let of_check = |check: Check| {
        let [old, new] =
            [old, new].map(|verdicts| verdicts.get(&check).map_or("not checked".into(), ToString::to_string));
        (old != new).then(|| format!("{check} {old} → {new}"))
    };
    let precondition =
        (had != has).then(|| format!("{} a precondition", if *has { "now with" } else { "no longer with" }));
    format!("{subject}: {}", Vec::from_iter(Check::ALL.into_iter().filter_map(of_check).chain(precondition)).join(", "))
}

fn in_brief(standing: &Standing) -> String {
    match standing {
        Standing::Absent => "absent".into(),
        Standing::Error => "error".into(),
        Standing::Analysed => "analysed".into(),
        Standing::Checked { verdicts, .. } => verdicts.values().min().map_or("unknown".into(), ToString::to_string),
    }
}
