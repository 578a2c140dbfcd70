//! One scan from all its shards.

use crate::header::Header;
use crate::store::Store;
use crate::{Event, Results, Shard};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use verifier::Error;

/// Refuses unless the result is what one scan of the whole would have given.
pub fn merge(shards: &[PathBuf], folder: &Path, observe: &mut dyn FnMut(Event)) -> Result<(), Error> {
    let header = common_header(shards)?;
    let corpus = header.corpus.clone().unwrap_or_default();
    let mut store = Store::open(folder, Header { shard: None, corpus: None, ..header }, observe)?;
    for shard in shards {
        let results = Results::open(shard)?;
        if let Some(damage) = results.damage().next() {
            return Err(Error::Usage(format!("{damage}; run that shard again")));
        }
        for record in results.stored_records() {
            let record = record?;
            store.note_source(&record.source, true)?;
            store.append(&record)?;
        }
    }
    store.finish(corpus, observe)
}

fn common_header(shards: &[PathBuf]) -> Result<Header, Error> {
    let (mut first, mut numbers) = (None::<(Header, u32)>, BTreeSet::new());
    for folder in shards {
        let wrong = |cause: &str| Error::Usage(format!("{} {cause}", folder.display()));
        let header = Header::read(folder)?.ok_or_else(|| wrong("holds no scan"))?;
        let shard = header.shard.ok_or_else(|| wrong("holds a scan that was not run with --shard"))?;
        let ((leading, count), other) = (first.get_or_insert((header.clone(), shard.count)), shards[0].display());
        if header.corpus.is_none() {
            return Err(wrong("is not finished; run its command again"));
        } else if shard.count != *count {
            return Err(wrong(&format!("is shard {shard}, and {other} is one of {count}")));
        } else if let Some(settings) = leading.other_settings(&header) {
            return Err(wrong(&format!("was scanned with {settings} than {other}")));
        } else if header.corpus != leading.corpus {
            let causes = "a source has changed or could not be fetched, or faial-rs was not the same build";
            return Err(wrong(&format!("saw other files than {other}: {causes}")));
        } else if !numbers.insert(shard.number) {
            return Err(wrong(&format!("is shard {shard} a second time")));
        }
    }
    let (header, count) = first.ok_or(Error::Usage("there is no shard to merge".into()))?;
    match (1..=count).find(|number| !numbers.contains(number)) {
        Some(number) => Err(Error::Usage(format!("shard {} is missing", Shard { number, count }))),
        None => Ok(header),
    }
}
