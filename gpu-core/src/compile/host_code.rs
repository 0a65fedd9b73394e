//! Compiles a whole `.cu` file by leaving out its host code.
//!
//! A source that compiles as it is must keep its meaning, so it is tried first. Only `as_cuda`,
//! which asks for CUDA's meaning, starts without the host's code.

use std::path::{Path, PathBuf};

use gpu_source::{Pruned, prune};

use super::Image;
use super::ladder::Job;
use crate::ErrorKind;
use crate::backend::{Inputs, Outcome, Status};

/// The flags whose operand is a folder of headers.
const FOLDER_FLAGS: [&str; 3] = ["-I", "-isystem", "--include-path="];

/// How g++, Clang and NVRTC say that a header is missing.
const NOT_FOUND: [&str; 3] = ["No such file", "file not found", "open source file"];

/// How many of the headers that were left out an error names.
const MOST_HEADERS: usize = 60;

type Built = Outcome<(Image, Inputs)>;

impl Job<'_> {
    /// Compiles the source with or without its host code. If neither works, the errors are those
    /// that are left without it.
    pub fn compile(&self) -> Built {
        if self.program.options.is_as_cuda() {
            let Some(pruned) = self.prune(false) else { return self.compile_whole() };
            return self.compile_pruned(&pruned).or_else(|failure| {
                let may_help = failure.kind() == ErrorKind::Compile && !pruned.had_launches;
                may_help.then(|| self.compile_whole().ok()).flatten().ok_or(failure)
            });
        }
        self.compile_whole().or_else(|failure| {
            if failure.kind() != ErrorKind::Compile {
                return Err(failure);
            }
            // A compiler has folders of its own, and stops at the first header that it cannot find.
            let found_all = !NOT_FOUND.iter().any(|words| failure.message().contains(words));
            match self.prune(found_all).filter(|pruned| pruned.had_host_code) {
                Some(pruned) => self.compile_pruned(&pruned),
                None => Err(failure),
            }
        })
    }

    fn prune(&self, finds_all_headers: bool) -> Option<Pruned> {
        let program = self.program;
        let wanted = self.wanted.as_ref().map(|wanted| wanted.name.to_string()).unwrap_or_default();
        let finds =
            |header: &str| finds_all_headers || self.places(header).any(|path| path.is_file());
        prune(program.source.text(), &program.defines, &wanted, &finds)
    }

    /// Where the options' flags would have a compiler look for a header.
    fn places(&self, header: &str) -> impl Iterator<Item = PathBuf> {
        let flags = &self.program.options.flags;
        let folders = flags.iter().enumerate().filter_map(|(index, (_, flag))| match FOLDER_FLAGS
            .iter()
            .find_map(|start| flag.strip_prefix(start))?
        {
            "" => flags.get(index + 1).map(|(_, operand)| operand.as_str()),
            folder => Some(folder),
        });
        let absolute = Path::new(header).is_absolute().then(|| header.into());
        folders.map(move |folder| Path::new(folder).join(header)).chain(absolute)
    }

    fn compile_pruned(&self, pruned: &Pruned) -> Built {
        let program = self.program.with_text(&pruned.text);
        let job = Job { program: &program, wanted: self.wanted.clone(), ..*self };
        let (image, mut inputs) =
            job.compile_whole().map_err(|it| with_headers(it, &pruned.headers))?;
        // A header that turns up later may change the kernels.
        if let Inputs::Paths(paths) = &mut inputs {
            paths.extend(pruned.headers.iter().flat_map(|header| self.places(header)));
        }
        Ok((image, inputs))
    }
}

/// Names the headers that were left out, as a kernel may have needed one.
fn with_headers(failure: Status, headers: &[String]) -> Status {
    if headers.is_empty() || failure.kind() != ErrorKind::Compile {
        return failure;
    }
    let more = if headers.len() > MOST_HEADERS { " and more" } else { "" };
    let message = format!(
        "{}\nnote: these headers are missing or only for the host, and were left out: {}{more}",
        failure.message().trim_end(),
        headers[..headers.len().min(MOST_HEADERS)].join(", "),
    );
    failure.reworded(message)
}
