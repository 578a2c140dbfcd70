//! A list of sources: one on each line, or tab-separated columns under a line that names them.

use crate::Source;
use frontend::text::Text;
use std::path::Path;
use verifier::Error;

const VERSION: &str = "1";

pub(crate) fn read(path: &Path) -> Result<Vec<Source>, Error> {
    let text = Text::read(path).map_err(|cause| Error::Usage(format!("cannot read {}: {cause}", path.display())))?;
    let sources = parse(&String::from_utf8_lossy(&text.bytes), path.parent().unwrap_or(Path::new("")));
    sources.map_err(|(line, cause)| Error::Usage(format!("{}:{line}: {cause}", path.display())))
}

/// An error comes with its line.
fn parse(text: &str, base: &Path) -> Result<Vec<Source>, (usize, String)> {
    let (mut sources, mut columns) = (Vec::new(), None::<Vec<&str>>);
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let cells: Vec<&str> = line.split('\t').map(str::trim).collect();
        if line.contains('\0') {
            return Err((number, "this is binary data, not a list of sources".into()));
        } else if let Some(version) = line.trim().strip_prefix("# version ").filter(|&it| number == 1 && it != VERSION)
        {
            return Err((number, format!("it has version {version}, and this faial-rs reads version {VERSION}")));
        } else if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        } else if columns.is_none() && sources.is_empty() && cells.len() > 1 && cells.contains(&"source") {
            columns = Some(cells);
        } else {
            sources.push(row(columns.as_deref(), &cells, base).map_err(|cause| (number, cause))?);
        }
    }
    if sources.is_empty() { Err((1, "it lists no source".into())) } else { Ok(sources) }
}

fn row(columns: Option<&[&str]>, cells: &[&str], base: &Path) -> Result<Source, String> {
    let columns = columns.unwrap_or(&["source"]);
    if cells.iter().skip(columns.len()).any(|cell| !cell.is_empty()) {
        return Err("it has more cells than columns; the first line must name them, with `source` among them".into());
    }
    let cell = |wanted: &str| {
        let cell = *cells.get(columns.iter().position(|&name| name == wanted)?)?;
        Some(cell).filter(|cell| !matches!(*cell, "" | "-"))
    };
    let source = Source::parse(cell("source").ok_or("it has no source")?, cell("commit"), base);
    if let Some(files) = cell("files") {
        crate::plan::glob(files)?;
    }
    Ok(Source {
        name: cell("name").unwrap_or_default().into(),
        files: cell("files").map(String::from).or(source.files),
        words: shlex::split(cell("args").unwrap_or_default()).ok_or("its args have a quote that is not closed")?,
        place: source.place,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Place;

    #[test]
    fn columns_come_in_any_order_among_others() {
        let text =
            "\u{feff}# version 1\r\nlabel\tcommit\tsource\targs\r\nracy\tabc\thttps://host.test/a/b\t-D 'X=1 + 2'\r\n";
        let [source] = &parse(text, Path::new("lists")).unwrap()[..] else { panic!() };
        let place = Place::Git { address: "https://host.test/a/b".into(), revision: Some("abc".into()) };
        assert_eq!((&source.place, &source.words[..]), (&place, &["-D".to_owned(), "X=1 + 2".to_owned()][..]));
    }

    #[test]
    fn a_folder_is_taken_from_the_manifest() {
        assert_eq!(parse("\n# ours\nsrc\n", Path::new("lists")).unwrap()[0].place, Place::Folder("lists/src".into()));
    }

    #[test]
    fn mistakes_are_named_with_their_line() {
        for (text, line, cause) in [
            ("# version 2\nsrc", 1, "version 2"),
            ("src\na\tb", 2, "more cells"),
            ("source\targs\nsrc\t'open", 2, "not closed"),
            ("source\tfiles\nsrc\t[a", 2, "glob"),
            ("# nothing", 1, "no source"),
        ] {
            let (found_line, found) = parse(text, Path::new("")).unwrap_err();
            assert!(found_line == line && found.contains(cause), "{text}: {found_line} {found}");
        }
    }
}
