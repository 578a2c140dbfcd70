//! From the sources to the files that wait for an analysis. All others get their record here.

use crate::bundle::{self, Layout};
use crate::git::{self, Failure};
use crate::source::{Place, without_credentials};
use crate::store::Store;
use crate::table::Table;
use crate::{Event, FileName, Origin, Record, Scan, Source, cannot};
use frontend::closure::Closures;
use frontend::text::Text;
use frontend::{Reach, sketch};
use globset::{GlobBuilder, GlobMatcher};
use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use verifier::{Error, Options};

/// The first two are CUDA's own.
const EXTENSIONS: [&str; 19] = [
    "cu", "cuh", "h", "hh", "hpp", "hxx", "h++", "c", "cc", "cpp", "cxx", "inl", "inc", "ipp", "tpp", "tcc", "txx",
    "def", "cuinl",
];

pub(crate) struct Plan {
    /// A blank record and a layout for each file that waits, as JSON.
    queue: File,
    pub(crate) waiting: u64,
    pub(crate) kept: u64,
    /// A digest of every file's name and digest, in all shards, and of the tool.
    pub(crate) corpus: String,
}

struct Planner<'a> {
    scan: &'a Scan<'a>,
    store: &'a mut Store,
    closures: Closures,
    /// The first file with each digest.
    originals: Table<FileName>,
    queue: BufWriter<File>,
    waiting: u64,
    kept: u64,
    corpus: blake3::Hasher,
}

/// A source that is on disk.
struct Tree<'a> {
    source: &'a Source,
    /// Canonical.
    folder: PathBuf,
    origin: Option<Origin>,
    selection: Option<GlobMatcher>,
    options: Options,
}

pub(crate) fn has_source_extension(path: &Path) -> bool {
    has_extension_among(path, &EXTENSIONS)
}

fn has_extension_among(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

pub(crate) fn glob(pattern: &str) -> Result<GlobMatcher, String> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(|cause| cause.to_string())
}

pub(crate) fn make(scan: &Scan, store: &mut Store, observe: &mut dyn FnMut(Event)) -> Result<Plan, Error> {
    let scratch = store.scratch();
    let queue = BufWriter::new(tempfile::tempfile_in(&scratch).map_err(cannot("write to", &scratch))?);
    let (originals, closures, corpus) = (Table::new_in(&scratch)?, Closures::default(), blake3::Hasher::new());
    let mut planner = Planner { scan, store, closures, originals, queue, waiting: 0, kept: 0, corpus };
    for (done, source) in scan.sources.iter().enumerate() {
        observe(Event::Listing { name: &source.name, done });
        match planner.bring(source)? {
            Ok(tree) => planner.add_tree(&tree)?,
            Err(record) => {
                observe(Event::Warning(record.file.error.clone().unwrap_or_default()));
                planner.store.note_source(&source.name, false)?;
                planner.add_outright(&record)?;
            }
        }
    }
    let Planner { queue, waiting, kept, corpus, .. } = planner;
    let mut queue = queue.into_inner().map_err(cannot("write to", &scratch))?;
    queue.rewind().map_err(cannot("read from", &scratch))?;
    Ok(Plan { queue, waiting, kept, corpus: corpus.finalize().to_string() })
}

impl Plan {
    pub(crate) fn files(self) -> impl Iterator<Item = Result<(Record, Layout), Error>> {
        let files = serde_json::Deserializer::from_reader(BufReader::new(self.queue)).into_iter();
        files.map(|file| file.map_err(|cause| Error::Environment(format!("cannot read the scan's plan: {cause}"))))
    }
}

impl Planner<'_> {
    /// The inner error is the record of a source that cannot be had.
    fn bring<'s>(&self, source: &'s Source) -> Result<Result<Tree<'s>, Box<Record>>, Error> {
        let failed =
            |origin, cause: String| Ok(Err(Record::new(&source.name, origin, String::new()).with_error(cause).into()));
        let (folder, origin) = match &source.place {
            Place::Folder(path) => match path.read_dir().and_then(|_| path.canonicalize()) {
                Ok(folder) => (folder, None),
                Err(cause) => return failed(None, format!("cannot read the folder {}: {cause}", path.display())),
            },
            Place::Git { address, revision } => {
                let (shelf, shown) = (self.store.snapshots(), without_credentials(address));
                let origin = |commit| Some(Origin { address: shown.clone(), commit });
                match git::snapshot(
                    address,
                    revision.as_deref(),
                    &shelf,
                    &self.store.scratch(),
                    self.scan.fetch_timeout,
                ) {
                    Ok(snapshot) => (snapshot.folder, origin(Some(snapshot.commit))),
                    Err(Failure::Repository(cause)) => {
                        return failed(origin(None), format!("cannot fetch {shown}: {cause}"));
                    }
                    Err(Failure::Machine(cause)) => return Err(cannot("fetch", Path::new(&shown))(cause)),
                }
            }
        };
        let selection = source.files.as_deref().and_then(|files| glob(files).ok());
        let options = bundle::anchored(&self.scan.options_of(source)?, &folder);
        Ok(Ok(Tree { source, folder, origin, selection, options }))
    }

    fn add_tree(&mut self, tree: &Tree) -> Result<(), Error> {
        let mut is_empty = true;
        for path in tree.files() {
            self.add_file(tree, &path)?;
            is_empty = false;
        }
        if is_empty {
            let mut record = tree.record(&tree.folder);
            match &tree.source.files {
                Some(files) => record.file.error = Some(format!("no CUDA file matches {files}")),
                None => record.file.notes.push("it has no CUDA file".into()),
            }
            self.add_outright(&record)?;
        }
        self.store.note_source(&tree.source.name, true)
    }

    fn add_file(&mut self, tree: &Tree, path: &Path) -> Result<(), Error> {
        let (mut record, reach) = (tree.record(path), self.reach(tree, path));
        if !reach.files.contains_key(path) || reach.paths().any(|member| member.to_str().is_none()) {
            let cause =
                Text::read(path).err().map_or("its name, or a header's, is not UTF-8".into(), |it| it.to_string());
            let cause = format!("cannot read {}: {cause}", record.file.path);
            return self.add_outright(&record.with_error(cause));
        }
        let checked_apart = reach.files.keys().filter(|&member| member != path && tree.has(member)).cloned().collect();
        let options = Options { checked_apart, ..tree.options.clone() };
        let digest = bundle::digest(path, &reach, &options);
        record.digest = Some(digest.to_string());
        self.count(&record);
        if self.scan.shard.is_some_and(|shard| !shard.has(&digest)) {
            return Ok(());
        }
        record.same_as = self.originals.get(&digest.to_hex())?;
        if record.same_as.is_some() {
            return self.settle(&record);
        }
        self.originals.insert(&digest.to_hex(), &record.name())?;
        let still_holds = |old: &Record| {
            let is_same = (&old.digest, &old.tool, &old.same_as) == (&record.digest, &record.tool, &None);
            is_same && !(self.scan.retry && old.file.error.is_some())
        };
        if let Some(old) = self.store.results.stored_record(&record.name())?.filter(still_holds) {
            self.kept += 1;
            return self.settle(&Record { origin: record.origin, ..old });
        }
        self.waiting += 1;
        let entry = serde_json::to_vec(&(record, Layout::new(&tree.folder, path, &reach, &options)));
        entry.map_err(Into::into).and_then(|it| self.queue.write_all(&it)).map_err(cannot("write to", self.scan.folder))
    }

    /// As `check` would find it, but a fetched repository reaches nothing outside itself and the options' folders.
    fn reach(&mut self, tree: &Tree, path: &Path) -> Reach {
        self.closures.trim();
        // The search would pass by a hidden folder on its way down from a checkout.
        let is_hidden = |folder: &Path| folder.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        let root = path.ancestors().skip(1).find(|above| above.join(".git").exists() || is_hidden(above));
        let root = root.filter(|root| root.join(".git").exists()).unwrap_or(&tree.folder);
        let builds = || std::iter::once(&tree.options.frontend).chain(&tree.options.other_builds);
        let mut reach = Reach::default();
        builds().for_each(|build| reach.add(&mut self.closures, root, path, build));
        if tree.origin.is_some() {
            let allowed = || builds().flat_map(|it| it.include_dirs.iter().chain(&it.includes)).chain([&tree.folder]);
            let is_allowed = |path: &PathBuf| allowed().any(|it| path.starts_with(it));
            reach.files.retain(|path, _| is_allowed(path));
            reach.detours.retain(|path, target| is_allowed(path) && target.iter().all(is_allowed));
        }
        reach
    }

    /// A record that needs no analysis, and that every shard has.
    fn add_outright(&mut self, record: &Record) -> Result<(), Error> {
        self.count(record);
        self.settle(record)
    }

    fn count(&mut self, record: &Record) {
        self.corpus.update(format!("{:?}", (record.name(), &record.digest, &record.tool)).as_bytes());
    }

    fn settle(&mut self, record: &Record) -> Result<(), Error> {
        match self.store.results.stored_record(&record.name())? {
            Some(old) if old == *record => self.store.keep(&record.name()),
            _ => self.store.append(record),
        }
    }
}

impl Tree<'_> {
    fn record(&self, path: &Path) -> Record {
        let path = path.strip_prefix(&self.folder).unwrap_or(path).to_string_lossy();
        Record::new(&self.source.name, self.origin.clone(), path.into())
    }

    /// With the folders that cannot be listed.
    fn files(&self) -> Box<dyn Iterator<Item = PathBuf> + '_> {
        match self.named_file() {
            Some(path) => Box::new([path].into_iter()),
            None => {
                Box::new(verifier::inputs::walk(&self.folder, &EXTENSIONS).filter(|it| it.is_dir() || self.has(it)))
            }
        }
    }

    fn named_file(&self) -> Option<PathBuf> {
        frontend::closure::absolute(&self.folder.join(self.source.files.as_ref()?)).filter(|path| path.is_file())
    }

    /// A file of C or C++ counts if it defines a kernel.
    fn has(&self, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.folder) else { return false };
        let defines_kernel = |text: Text| {
            text.bytes.windows(10).any(|word| word == b"__global__") && !sketch::names(&text.bytes).defined.is_empty()
        };
        let is_cuda = || {
            has_extension_among(path, &EXTENSIONS[..2])
                || (has_source_extension(path) && Text::read(path).is_ok_and(defines_kernel))
        };
        self.selection.as_ref().is_none_or(|glob| glob.is_match(inside)) && is_cuda()
    }
}
