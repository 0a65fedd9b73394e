//! What a run-time compiler reads besides its request: environment variables, and headers.

use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::{env, fs};

use gpu_core::backend::{Compiled, Inputs, Outcome};
use gpu_core::compile::HeaderSearch;

use super::flags::ALLOWED;

/// Where a user may install a header that then hides one of the system's.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/include"];

/// How one vendor's compiler differs from the other's.
#[derive(Debug)]
pub struct Dialect {
    /// The name under which users give it flags.
    pub backend: &'static str,
    /// The environment variables that give it more flags.
    pub flag_variables: &'static [&'static str],
    /// Those that list more folders of headers.
    pub folder_variables: &'static [&'static str],
    /// The others that may change its output.
    pub other_variables: &'static [&'static str],
    /// Whether it searches the system's folders too, and can tell what it read.
    pub is_clang: bool,
}

impl Dialect {
    /// Calls `compile` with any options that it needs to tell its inputs, and adds those. It also
    /// gets the built-in headers that it may need, since hipRTC writes each one to disk.
    pub(super) fn with_inputs(
        &self,
        text: &str,
        operands: Vec<(&str, &str)>,
        built_in: &[(&str, &str)],
        compile: impl FnOnce(Vec<String>, &[(&str, &str)]) -> Outcome<Compiled>,
    ) -> Outcome<Compiled> {
        let appended = self.appended_flags();
        let search =
            operands_of(&appended).map(|it| self.search([operands, it].concat(), built_in));
        let needed = search.as_ref().map_or_else(|| built_in.to_vec(), |it| it.needed(text));
        let compile = |options| compile(options, &needed);
        let finish = |mut compiled: Compiled, inputs: Option<Inputs>| {
            compiled.inputs = inputs.unwrap_or(Inputs::Unknown);
            Ok(compiled)
        };
        let Some(mut search) = search else { return finish(compile(Vec::new())?, None) };
        if !self.is_clang || search.is_self_contained(text) {
            return finish(compile(Vec::new())?, Some(search.predict(text)));
        }
        // The file has no name, so nothing is left if the process is killed.
        let Ok(list) = tempfile::tempfile() else { return finish(compile(Vec::new())?, None) };
        let path = format!("/proc/self/fd/{}", list.as_raw_fd());
        // ROCm 7 drops `-MD`, and compiles in two steps, of which the second would overwrite a rule.
        let flags = ["-header-include-file", &path, "-sys-header-deps"];
        let compiled =
            compile(flags.iter().flat_map(|&flag| ["-Xclang", flag]).map(str::to_owned).collect())?;
        search.folders.extend(SYSTEM_FOLDERS.map(PathBuf::from));
        finish(compiled, files_read(&path).map(|read| search.confirm(text, &read)))
    }

    /// A test of whether the compiler would find a header by itself, given the user's `operands`.
    pub(super) fn finds_header(&self, operands: &[(&str, &str)]) -> impl Fn(&str) -> bool + use<> {
        let appended = self.appended_flags();
        let more = operands_of(&appended).unwrap_or_default();
        let folders = self.search([operands, &more].concat(), &[]).folders;
        let is_clang = self.is_clang;
        move |name| {
            // The system's folders may hold NVIDIA's libraries too, which are of no use to hipRTC.
            let is_amds = is_clang && (name.starts_with("hip") || name.starts_with("roc"));
            let system = SYSTEM_FOLDERS.iter().filter(|_| is_amds).map(Path::new);
            folders.iter().map(PathBuf::as_path).chain(system).any(|it| it.join(name).is_file())
        }
    }

    fn appended_flags(&self) -> Vec<String> {
        self.flag_variables.iter().flat_map(env::var).collect()
    }

    fn search<'a>(
        &self,
        operands: Vec<(&str, &'a str)>,
        built_in: &'a [(&'a str, &'a str)],
    ) -> HeaderSearch<'a> {
        let mut search = HeaderSearch { built_in, ..HeaderSearch::default() };
        for (flag, operand) in operands {
            // NVRTC also takes `-I=folder`, and a blank within the word.
            let spellings = [operand, operand.trim_start_matches('=').trim()];
            match flag {
                "-I" | "-isystem" | "--include-path=" => {
                    search.folders.extend(spellings.map(PathBuf::from))
                }
                "-include" | "--pre-include=" => search.forced.extend(spellings),
                _ => {}
            }
        }
        for list in self.folder_variables.iter().flat_map(env::var_os) {
            search.folders.extend(env::split_paths(&list));
        }
        search
    }
}

/// The flags in these lists that have an operand, each with it. `None` if any flag is not known.
fn operands_of(lists: &[String]) -> Option<Vec<(&str, &str)>> {
    ALLOWED.check(lists.iter().flat_map(|flags| flags.split_whitespace())).ok()
}

/// The files in clang's list of headers, less those in the folder that hipRTC made for itself.
fn files_read(list: &str) -> Option<Vec<PathBuf>> {
    let list = fs::read_to_string(list).ok()?;
    let files = list.lines().filter(|line| !line.starts_with('<')).map(Path::new);
    let private = files.clone().find(|file| file.ends_with("hiprtc_runtime.h"))?.parent()?;
    let mut found: Vec<_> = files.filter(|file| !file.starts_with(private)).collect();
    gpu_source::sort::by(&mut found, Ord::cmp);
    found.dedup();
    Some(found.into_iter().map(Path::to_owned).collect())
}
