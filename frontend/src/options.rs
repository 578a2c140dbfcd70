//! The compiler options that a user may give, and the command line that they make.

use crate::text::Text;
use crate::{Error, closure, headers};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// `NAME` or `NAME=VALUE`, as after `-D`.
    pub defines: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    /// Files read before the source, as after `-include`.
    pub includes: Vec<PathBuf>,
    /// Such as `c++17`, the default.
    pub std: Option<String>,
    /// Such as `sm_80`, the default.
    pub arch: Option<String>,
    /// Instances of kernel templates, such as `reduce<float, 256>`.
    pub instantiate: Vec<String>,
    /// Instances that other files launch. One that this file cannot make is left out.
    pub launched: Vec<Launched>,
    /// With `None`, a template that has no instance is left without.
    pub guessing: Option<Guessing>,
    /// Texts that are read in place of the files at these paths, the main file among them.
    pub edited: Vec<(String, Vec<u8>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launched {
    pub instance: String,
    /// Its [`jaminan::LaunchTarget::key`], which tells it from instances of other templates of that name.
    pub key: String,
}

/// How arguments are guessed for the templates that have no instance.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guessing {
    /// Only for these, by plain or qualified name; with none, for all.
    pub kernels: Vec<String>,
    /// The first guess for a parameter that is named like a block's size.
    pub block_size: Option<u32>,
    /// Not for those in these headers.
    pub except_in: Vec<PathBuf>,
}

/// The target stays `sm_80`, since libclang refuses architectures newer than itself: `--arch` sets only the macro.
/// The toolkit's path is one that does not exist, which spares each parse the search for one.
const FIXED: &str = "-x cuda --cuda-device-only --cuda-gpu-arch=sm_80 -nocudainc -nocudalib -ferror-limit=0 \
    -fno-spell-checking -Wno-everything -U__CUDA_ARCH__ --cuda-path=/faial-rs/toolkit";

const STANDARDS: [&str; 5] = ["11", "14", "17", "20", "23"];

impl Options {
    /// Finds the mistakes that do not depend on where a file lies.
    pub fn validate(&self) -> Result<(), Error> {
        crate::instantiate::validate(&self.instantiate)?;
        Options { includes: Vec::new(), ..self.clone() }.command_line().map(drop)
    }

    pub(crate) fn command_line(&self) -> Result<Vec<String>, Error> {
        let mut line: Vec<String> = FIXED.split_whitespace().map(String::from).collect();
        line.push(format!("-D__CUDA_ARCH__={}", self.arch_number()?));
        line.push(format!("-std={}", self.standard()?));
        for define in &self.defines {
            let name = define.split(['=', '(']).next().unwrap_or_default();
            if !crate::lexer::is_identifier(name) {
                return Err(bad(format!("-D{define}"), "a macro's name must be an identifier"));
            }
            line.push(format!("-D{define}"));
        }
        for folder in self.include_folders() {
            line.extend(["-I".into(), folder.display().to_string()]);
        }
        line.extend(headers::flags());
        for file in &self.includes {
            let found = file.is_file()
                || self.include_dirs.iter().any(|folder| folder.join(file).is_file())
                || headers::has(&file.to_string_lossy());
            if !found {
                return Err(bad(format!("-include {}", file.display()), "no such file"));
            }
            line.extend(["-include".into(), file.display().to_string()]);
        }
        match line.iter().find(|argument| argument.contains('\0')) {
            Some(argument) => Err(bad(argument.escape_debug().to_string(), "it holds a NUL byte")),
            None => Ok(line),
        }
    }

    pub fn include_folders(&self) -> impl Iterator<Item = &Path> {
        self.include_dirs.iter().map(PathBuf::as_path).filter(|folder| !is_toolkit(folder))
    }

    /// The files that `includes` may stand for.
    pub(crate) fn forced_files(&self) -> impl Iterator<Item = PathBuf> {
        let folders = || [Path::new("")].into_iter().chain(self.include_folders());
        self.includes.iter().filter_map(move |name| folders().map(|it| it.join(name)).find(|it| it.is_file()))
    }

    /// What stands in for a file, however its path is spelt.
    pub fn edited_text(&self, path: &Path) -> Option<&[u8]> {
        let is_it = |other: &Path| other == path || closure::absolute(other).is_some_and(|other| other == path);
        self.edited.iter().find(|(other, _)| is_it(Path::new(other))).map(|(_, text)| &text[..])
    }

    /// The file's own text, or what stands in for it.
    pub fn text_of(&self, path: &Path) -> Result<Vec<u8>, Error> {
        let unreadable = |cause| Error::Unreadable { path: path.display().to_string(), cause };
        self.edited_text(path).map_or_else(|| Ok(Text::read(path).map_err(unreadable)?.bytes), |text| Ok(text.into()))
    }

    fn standard(&self) -> Result<&str, Error> {
        let standard = self.std.as_deref().unwrap_or("c++17");
        match standard.strip_prefix("c++").or(standard.strip_prefix("gnu++")) {
            Some(year) if STANDARDS.contains(&year) => Ok(standard),
            _ => Err(bad(format!("--std {standard}"), "expected c++11, c++14, c++17, c++20 or c++23")),
        }
    }

    /// The value of `__CUDA_ARCH__`.
    fn arch_number(&self) -> Result<u32, Error> {
        let arch = self.arch.as_deref().unwrap_or("sm_80");
        let digits = arch.strip_prefix("sm_").or(arch.strip_prefix("compute_")).unwrap_or_default();
        match digits.trim_end_matches(['a', 'f']).parse::<u32>() {
            Ok(number @ 10..1000) => Ok(number * 10),
            _ => Err(bad(format!("--arch {arch}"), "expected an architecture such as sm_80")),
        }
    }
}

/// The built-in headers win over an installed toolkit, so that results do not depend on the machine.
pub(crate) fn is_toolkit(folder: &Path) -> bool {
    folder.join("crt/host_defines.h").is_file()
}

/// Whether a folder holds a library that is built in, whose real headers could not be analysed.
pub fn is_modelled_library(folder: &Path) -> bool {
    is_toolkit(folder) || ["ATen/ATen.h", "torch/torch.h", "cub/cub.cuh"].iter().any(|it| folder.join(it).is_file())
}

pub(crate) fn bad(option: String, cause: &str) -> Error {
    Error::BadOption { option, cause: cause.into() }
}
