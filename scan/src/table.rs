//! An ordered map in a temporary file, for what there is one of for each file of a corpus.

use redb::{Database, ReadableTable, TableDefinition, WriteTransaction};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;
use std::ops::Bound;
use std::path::Path;
use verifier::Error;

const CACHE_BYTES: usize = 1 << 20;
const ENTRIES: TableDefinition<&str, &[u8]> = TableDefinition::new("entries");

pub(crate) struct Table<V> {
    /// Never committed. It must be dropped before its database.
    transaction: WriteTransaction,
    _database: Database,
    values: PhantomData<V>,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Environment(format!("cannot write a temporary index: {cause}"))
}

impl<V: Serialize + DeserializeOwned> Table<V> {
    pub(crate) fn new_in(folder: &Path) -> Result<Table<V>, Error> {
        let file = tempfile::tempfile_in(folder).map_err(failure)?;
        let database = Database::builder().set_cache_size(CACHE_BYTES).create_file(file).map_err(failure)?;
        Ok(Table { transaction: database.begin_write().map_err(failure)?, _database: database, values: PhantomData })
    }

    pub(crate) fn insert(&mut self, key: &str, value: &V) -> Result<(), Error> {
        let value = serde_json::to_vec(value).map_err(failure)?;
        self.transaction.open_table(ENTRIES).map_err(failure)?.insert(key, &value[..]).map(drop).map_err(failure)
    }

    pub(crate) fn get(&self, key: &str) -> Result<Option<V>, Error> {
        Ok(self.first((Bound::Included(key), Bound::Included(key)))?.map(|(_, value)| value))
    }

    /// In the order of the keys.
    pub(crate) fn entries(&self) -> impl Iterator<Item = Result<(String, V), Error>> {
        std::iter::successors(self.first((Bound::Unbounded, Bound::Unbounded)).transpose(), |last| {
            let (key, _) = last.as_ref().ok()?;
            self.first((Bound::Excluded(key), Bound::Unbounded)).transpose()
        })
    }

    fn first(&self, range: (Bound<&str>, Bound<&str>)) -> Result<Option<(String, V)>, Error> {
        let table = self.transaction.open_table(ENTRIES).map_err(failure)?;
        let Some(entry) = table.range::<&str>(range).map_err(failure)?.next() else { return Ok(None) };
        let (key, value) = entry.map_err(failure)?;
        Ok(Some((key.value().into(), serde_json::from_slice(value.value()).map_err(failure)?)))
    }
}
