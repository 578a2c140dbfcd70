//! Writes a report in the format that was asked for.

use crate::formats::{github, line, sarif};
use crate::gate::Outstanding;
use crate::sources::Sources;
use crate::terminal::{self, Palette};
use crate::{html, text};
use clap::{ColorChoice, ValueEnum};
use verifier::{Error, Report};

#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// The form of the report
    #[arg(long, value_enum, default_value_t, default_value_if("json", "true", "json"))]
    format: Format,
    #[arg(long, hide = true, conflicts_with = "format")]
    json: bool,
    /// Whether text has colour; `auto` follows the terminal and NO_COLOR
    #[arg(long, value_enum, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
    /// In the text for a folder, list the kernels that pass too
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
    Line,
    Html,
}

impl Output {
    pub fn is_illustrated(self) -> bool {
        matches!(self.format, Format::Html)
    }

    /// The JSON and the HTML have the whole `report`, and the other formats what is outstanding. The text of a survey,
    /// which covers files that nobody named, lists only the kernels that need attention.
    pub fn write(
        self,
        report: &Report,
        outstanding: &Outstanding,
        sources: &mut Sources,
        is_survey: bool,
    ) -> Result<(), Error> {
        let palette = Palette::new(self.color, &std::io::stdout());
        let printed = terminal::print(&match self.format {
            Format::Text => text::render(outstanding, sources, palette, is_survey && !self.verbose),
            Format::Json => as_json(report)?,
            Format::Sarif => as_json(&sarif::render(outstanding, sources))?,
            Format::Github => github::render(outstanding, sources),
            Format::Line => line::render(outstanding),
            Format::Html => html::render(report).map_err(|cause| Error::Environment(cause.to_string()))?,
        });
        if matches!(self.format, Format::Github | Format::Html) {
            terminal::eprint(&text::summary(outstanding, Palette { coloured: false }));
        }
        if !matches!(self.format, Format::Json) {
            terminal::eprint(&text::timings(report));
        }
        for file in &report.files {
            file.warnings.iter().for_each(|warning| terminal::warning(&format!("{}: {warning}", file.path)));
            file.error.iter().for_each(|error| terminal::error(error));
        }
        printed
    }
}

pub fn as_json(value: &impl serde::Serialize) -> Result<String, Error> {
    let json = serde_json::to_string_pretty(value).map_err(|cause| Error::Environment(cause.to_string()))?;
    Ok(terminal::escape_lines(&json) + "\n")
}
