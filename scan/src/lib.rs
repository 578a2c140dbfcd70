//! From folders and repositories to a folder of records, one for each CUDA file.
//!
//! A file's record depends on its text, the headers that it may include and the options, and on nothing else: not on
//! the order of the work, nor on the machine or the shard that did it, unless a limit on time is met.
//! What grows with the corpus is kept on disk.

mod bundle;
mod diff;
mod engine;
mod git;
mod header;
mod manifest;
mod merge;
mod plan;
mod record;
mod results;
mod source;
mod store;
mod table;

pub use diff::{Move, Standing, diff};
pub use engine::{Engine, serve_task};
pub use header::Shard;
pub use merge::merge;
pub use record::{FileName, Origin, Record};
pub use results::Results;
pub use source::{Source, sources};

use header::Header;
use std::fmt::Display;
use std::path::Path;
use std::time::Duration;
use store::Store;
use verifier::{Error, Options};

pub struct Scan<'a> {
    pub sources: Vec<Source>,
    /// Those that every source has.
    pub options: Options,
    /// With the further words that a manifest gives a source.
    pub options_with: &'a dyn Fn(&[String]) -> Result<Options, String>,
    pub folder: &'a Path,
    pub shard: Option<Shard>,
    pub engine: Engine,
    pub file_timeout: Duration,
    /// For each attempt at a repository.
    pub fetch_timeout: Duration,
    /// Files whose record is an error are analysed again.
    pub retry: bool,
}

pub enum Event<'a> {
    /// A source is about to be fetched and listed, after so many others.
    Listing {
        name: &'a str,
        done: usize,
    },
    /// The sources are listed. `kept` files have a record that still holds.
    Planned {
        kept: u64,
        waiting: u64,
    },
    /// One of those that were waiting is done.
    Analysed,
    Warning(String),
}

impl Scan<'_> {
    /// Forks, so no other thread may be running.
    pub fn run(&self, observe: &mut dyn FnMut(Event)) -> Result<(), Error> {
        for source in &self.sources {
            self.options_of(source)?;
        }
        let mut store = Store::open(self.folder, Header::new(&self.options, self.shard, &self.sources), observe)?;
        let plan = plan::make(self, &mut store, observe)?;
        observe(Event::Planned { kept: plan.kept, waiting: plan.waiting });
        let (corpus, scratch) = (plan.corpus.clone(), store.scratch());
        self.engine.run(plan, self, &scratch, &mut |record| {
            store.append(&record)?;
            observe(Event::Analysed);
            Ok(())
        })?;
        store.finish(corpus, observe)
    }

    fn options_of(&self, source: &Source) -> Result<Options, Error> {
        let wrong = |cause: String| Error::Usage(format!("the options of {}: {cause}", source.name));
        let options = match &source.words[..] {
            [] => self.options.clone(),
            words => (self.options_with)(words).map_err(wrong)?,
        };
        let mut builds = std::iter::once(&options.frontend).chain(&options.other_builds);
        builds.try_for_each(|build| build.validate().map_err(|cause| wrong(cause.to_string())))?;
        Ok(Options { timings: true, illustrate: true, ..options })
    }
}

/// Makes the error of a whole run from that of a file.
fn cannot<E: Display>(verb: &str, path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::Environment(format!("cannot {verb} {}: {cause}", path.display()))
}
