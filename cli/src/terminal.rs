//! The two output streams, and what may be written to them.

use clap::ColorChoice;
use clap::builder::styling::{AnsiColor, Style};
use std::io::{self, IsTerminal, Write};
use verifier::Error;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const KEY: Style = AnsiColor::Cyan.on_default();
pub const STRONG: Style = Style::new().bold();

#[derive(Clone, Copy)]
pub struct Palette {
    pub coloured: bool,
}

impl Palette {
    pub fn new(choice: ColorChoice, stream: &impl IsTerminal) -> Palette {
        let is_wanted = || {
            let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
            stream.is_terminal() && !refused && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
        };
        Palette { coloured: choice == ColorChoice::Always || (choice == ColorChoice::Auto && is_wanted()) }
    }

    /// Escapes the text, too.
    pub fn paint(self, style: Style, text: &str) -> String {
        if self.coloured { format!("{style}{}{style:#}", escape(text)) } else { escape(text) }
    }
}

/// Whether a terminal would obey the character, or reorder the text around it.
fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells controls as JSON does, so that a string in JSON or in a protocol keeps its meaning.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_control(c) { escaped += &format!("\\u{:04x}", u32::from(c)) } else { escaped.push(c) }
    }
    escaped
}

pub fn escape_lines(text: &str) -> String {
    text.split('\n').map(escape).collect::<Vec<_>>().join("\n")
}

/// A reader that has gone, such as `head`, is no error.
pub fn print(text: &str) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Environment(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn eprint(text: &str) {
    // There is nowhere left to report a failure.
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn error(message: &str) {
    remark(BAD, "error:", message);
}

pub fn warning(message: &str) {
    remark(DOUBTFUL, "warning:", message);
}

fn remark(style: Style, heading: &str, message: &str) {
    eprint(&format!("{} {}\n", Palette::new(ColorChoice::Auto, &io::stderr()).paint(style, heading), escape(message)));
}
