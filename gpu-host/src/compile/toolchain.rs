//! Finds the system's C++ compiler.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use gpu_core::ErrorKind;
use gpu_core::backend::{Outcome, Status};
use gpu_core::compile::{environment_identity, file_identity};

use super::process;

const USUAL_NAMES: [&str; 3] = ["c++", "g++", "clang++"];

/// The variables that steer g++, clang++ or MPI's wrappers of them.
const VARIABLES: &[&str] = &[
    "CCC_OVERRIDE_OPTIONS",
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "LIBRARY_PATH",
    "MPICH_CXX",
    "OMPI_CPPFLAGS",
    "OMPI_CXX",
    "OMPI_CXXFLAGS",
];

/// A command that compiles C++. As in `make`, `CXX` may carry arguments: `ccache g++`.
#[derive(Debug)]
pub(super) struct Toolchain {
    program: PathBuf,
    arguments: Vec<String>,
}

impl Toolchain {
    pub(super) fn find() -> Outcome<Self> {
        Self::find_in(std::env::var_os("CXX"), &search_path())
    }

    fn find_in(chosen: Option<OsString>, path: &OsStr) -> Outcome<Self> {
        let chosen = chosen.unwrap_or_default();
        let command = chosen.to_string_lossy();
        let mut words = command.split_whitespace();
        let plain = |program| Self { program, arguments: Vec::new() };
        let (found, tried) = match words.next() {
            None => (
                USUAL_NAMES.iter().find_map(|name| locate(name.as_ref(), path)).map(plain),
                format!("none of {} is on the path", USUAL_NAMES.join(", ")),
            ),
            Some(first) => (
                locate(&chosen, path).map(plain).or_else(|| {
                    let program = locate(first.as_ref(), path)?;
                    Some(Self { program, arguments: words.map(str::to_owned).collect() })
                }),
                format!("CXX is `{command}`, which is not a program"),
            ),
        };
        found.ok_or_else(|| {
            let message = format!(
                "no C++ compiler, which the CPU back end needs for kernels: {tried} (searched \
                 {}). Install g++ or clang++, or set CXX to one",
                path.display()
            );
            Status::new(ErrorKind::Compile, message)
        })
    }

    /// The command, the size and age of each program and file in it, and its environment.
    pub(super) fn identity(&self) -> String {
        let path = search_path();
        let wrapped = self.arguments.iter().filter_map(|word| locate(word.as_ref(), &path));
        // A link such as ccache's leads on to the next program of its name.
        let name = self.program.file_name().unwrap_or_default();
        let is_link = self.program.canonicalize().is_ok_and(|real| real.ends_with("ccache"));
        let namesakes =
            std::env::split_paths(&path).filter(|_| is_link).map(|folder| folder.join(name));
        // As in `@flags.txt` and `-specs=hardened`.
        let named = self.arguments.iter().filter_map(|word| word.rsplit_once(['@', '=']));
        let named = named.map(|(_, file)| PathBuf::from(file)).filter(|file| file.is_file());
        let files =
            std::iter::once(self.program.clone()).chain(wrapped).chain(namesakes).chain(named);
        let stamps = files.filter_map(|file| file_identity(&file).ok());
        let words: Vec<_> = stamps.chain(self.arguments.iter().cloned()).collect();
        words.join(" ") + &environment_identity(VARIABLES)
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(String::as_str)
    }

    pub(super) fn program(&self) -> &Path {
        &self.program
    }

    pub(super) fn command(&self) -> Command {
        let mut command = process::command();
        command.arg(&self.program).args(&self.arguments);
        command
    }
}

fn search_path() -> OsString {
    std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into())
}

fn locate(name: &OsStr, path: &OsStr) -> Option<PathBuf> {
    let is_program = |file: &PathBuf| {
        file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    if name.as_encoded_bytes().contains(&b'/') {
        return std::path::absolute(name).ok().filter(is_program);
    }
    std::env::split_paths(path)
        .flat_map(|folder| std::path::absolute(folder.join(name)))
        .find(is_program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_compiler_says_how_to_get_one() {
        let empty = tempfile::tempdir().unwrap();
        for (chosen, cause) in
            [(None, "none of c++"), (Some("absent++".into()), "CXX is `absent++`")]
        {
            let status = Toolchain::find_in(chosen, empty.path().as_os_str()).unwrap_err();
            assert_eq!(status.kind(), ErrorKind::Compile);
            assert!(status.message().contains(cause), "{status}");
            assert!(status.message().ends_with("or set CXX to one"), "{status}");
        }
    }

    #[test]
    fn cxx_may_carry_arguments() {
        let toolchain = Toolchain::find_in(Some("env c++ -O1".into()), &search_path()).unwrap();
        assert!(toolchain.program.ends_with("env"));
        assert_eq!(toolchain.arguments, ["c++", "-O1"]);
    }
}
