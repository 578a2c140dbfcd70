//! `faial-rs check`: proves or refutes.

use crate::arguments::Analysis;
use crate::gate::baseline::{self, Baseline};
use crate::gate::{Outstanding, suppression};
use crate::output::Output;
use crate::project::{Inputs, Project, Scope};
use crate::sources::Sources;
use crate::status::{self, PolicyArgs, Status};
use crate::text::count;
use crate::{files, terminal};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use verifier::fix::Patch;
use verifier::{Checked, Error, Report};

#[derive(clap::Args)]
#[command(after_help = status::HELP)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    scope: Scope,
    /// Accept the findings in this file [default: the nearest faial-baseline.json]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept no finding for being in a baseline
    #[arg(long, conflicts_with_all = ["baseline", "update_baseline"])]
    no_baseline: bool,
    /// Write the present findings to the baseline, so that only new ones fail
    #[arg(long, conflicts_with_all = ["kernel", "changed_since", "diff"])]
    update_baseline: bool,
    /// Apply the proved barrier fixes, and report what is left
    #[arg(long, conflicts_with = "no_fixes")]
    fix: bool,
    /// Print the proved barrier fixes as a unified diff, in place of the report
    #[arg(long, conflicts_with_all = ["fix", "no_fixes", "format", "json"])]
    diff: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    analysis: Analysis,
}

pub fn run(mut args: Args) -> Result<Status, Error> {
    args.analysis.illustrate = args.output.is_illustrated();
    let mut project = Project::new(&args.inputs, &args.scope, &args.analysis, args.scope.configs()?)?;
    if project.piped.is_some() && (args.fix || args.diff || args.update_baseline) {
        return Err(Error::Usage("--fix, --diff and --update-baseline need files, not standard input".into()));
    }
    let mut gate = Gate::new(&args, &project)?;
    project.narrow(&args.scope, &gate.path)?;
    let mut checked = project.with_job(|job| job.check())?;
    project.validate_contracts(&checked)?;
    let policy = args.policy.over(&project.gate);
    if args.fix || args.diff {
        let unmarked = checked.report.clone();
        gate.accept(&project, &mut checked, false)?;
        let outstanding = Outstanding::of(&checked.report, policy);
        let patch = project.with_job(|job| Patch::new(job, without_accepted_fixes(unmarked, &checked.report)))?;
        patch.left_out.iter().for_each(|sentence| terminal::warning(sentence));
        if args.diff {
            checked.report.files.iter().flat_map(|file| &file.error).for_each(|error| terminal::error(error));
            return print_diff(&patch).map(|()| outstanding.status());
        }
        patch.write()?;
        patch.files.iter().for_each(|file| terminal::eprint(&format!("fixed {}\n", terminal::escape(&file.path))));
        checked.report = patch.report;
    }
    let (mut sources, obsolete) = gate.accept(&project, &mut checked, args.update_baseline)?;
    let outstanding = Outstanding::of(&checked.report, policy);
    args.output.write(&checked.report, &outstanding, &mut sources, !project.is_listed)?;
    if obsolete > 0 && project.is_whole() && !project.options.chosen.checks && outstanding.status() == Status::Success {
        let findings = count(obsolete, "finding");
        terminal::eprint(&format!("The baseline has {findings} too many; --update-baseline tightens it.\n"));
    }
    Ok(outstanding.status())
}

struct Gate {
    path: PathBuf,
    baseline: Baseline,
}

impl Gate {
    fn new(args: &Args, project: &Project) -> Result<Gate, Error> {
        let named = args.baseline.clone().or(project.gate.baseline.clone());
        let is_required = named.is_some() && !args.update_baseline;
        let found = named.or_else(|| files::find_upwards(&project.start, baseline::NAME));
        let path = files::shown(&found.unwrap_or(project.folder.join(baseline::NAME)));
        let is_read = !args.no_baseline && (is_required || path.exists());
        Ok(Gate { baseline: if is_read { Baseline::read(&path)? } else { Baseline::empty(&path) }, path })
    }

    /// Marks the accepted findings. Gives the texts as they are now, and the count of the baseline's unused entries.
    fn accept(&mut self, project: &Project, checked: &mut Checked, update: bool) -> Result<(Sources, usize), Error> {
        let mut sources = Sources::default();
        project.piped.iter().for_each(|(name, text)| sources.give(name, text));
        suppression::apply(checked, &mut sources, project.is_whole(), !project.options.kernels.is_empty());
        if update {
            self.baseline.update(checked, &mut sources);
            self.baseline.write(&self.path)?;
            let (findings, path) = (count(self.baseline.len(), "finding"), self.path.display().to_string());
            terminal::eprint(&format!("wrote {findings} to {}\n", terminal::escape(&path)));
        }
        let obsolete = self.baseline.accept(&mut checked.report, &mut sources);
        Ok((sources, obsolete))
    }
}

/// A kernel whose alarms have all been accepted is not to be edited.
fn without_accepted_fixes(mut report: Report, marked: &Report) -> Report {
    for (kernel, marked) in report.files.iter_mut().flat_map(|file| &mut file.kernels).zip(marked.kernels()) {
        kernel.fix.take_if(|_| marked.alarms.iter().all(|alarm| alarm.accepted.is_some()));
    }
    report
}

/// `patch` needs the files' own bytes, which a terminal must not be sent.
fn print_diff(patch: &Patch) -> Result<(), Error> {
    let mut diff = Vec::new();
    for file in &patch.files {
        let path = terminal::escape(&file.path);
        // A tab tells `patch` where a name with spaces ends.
        let end = if path.contains(' ') { "\t" } else { "" };
        match file.hunks() {
            Some(hunks) => diff.extend(format!("--- {path}{end}\n+++ {path}{end}\n").bytes().chain(hunks)),
            None => terminal::warning(&format!("{path} is in UTF-16, which a patch cannot hold; use --fix")),
        }
    }
    let mut stdout = io::stdout();
    if stdout.is_terminal() {
        return terminal::print(&terminal::escape_lines(
            &String::from_utf8_lossy(&diff).replace("\r\n", "\n").replace('\t', "    "),
        ));
    }
    match stdout.write_all(&diff).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Environment(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}
