//! The places in which one library is looked for, in order.

use std::env;
use std::path::{Path, PathBuf};

use gpu_core::ErrorKind;
use gpu_core::backend::{Outcome, Status};

use super::{Library, loader};

/// Each of `subfolders` under each folder that an environment variable lists.
pub fn folders_under(variable: &str, subfolders: &[&str]) -> Vec<PathBuf> {
    let list = env::var_os(variable).unwrap_or_default();
    let roots = env::split_paths(&list).filter(|root| !root.as_os_str().is_empty());
    roots.flat_map(|root| subfolders.iter().map(move |folder| root.join(folder))).collect()
}

/// A search for one library. Making it touches no library.
#[derive(Clone, Debug)]
pub struct Search {
    pub(super) title: &'static str,
    variable: &'static str,
    names: &'static [&'static str],
    pub(super) candidates: Vec<PathBuf>,
    overridden: bool,
    absent: ErrorKind,
    broken: ErrorKind,
}

impl Search {
    /// A search for a driver whose file has one of `names`. If the environment sets `variable` to
    /// a file or a folder, no other place is tried.
    pub fn driver(
        title: &'static str,
        variable: &'static str,
        names: &'static [&'static str],
    ) -> Self {
        let search = Self {
            title,
            variable,
            names,
            candidates: Vec::new(),
            overridden: false,
            absent: ErrorKind::NoDriver,
            broken: ErrorKind::Driver,
        };
        match env::var_os(variable) {
            Some(place) if !place.is_empty() => search.only(Path::new(&place)),
            _ => search,
        }
    }

    /// As [`driver`](Self::driver), for a compiler: every failure is a `Compile` error.
    pub fn compiler(
        title: &'static str,
        variable: &'static str,
        names: &'static [&'static str],
    ) -> Self {
        let kind = ErrorKind::Compile;
        Self { absent: kind, broken: kind, ..Self::driver(title, variable, names) }
    }

    /// As [`driver`](Self::driver), for a library that only some calls need: without it, those are
    /// `Unsupported`.
    pub fn optional(
        title: &'static str,
        variable: &'static str,
        names: &'static [&'static str],
    ) -> Self {
        Self { absent: ErrorKind::Unsupported, ..Self::driver(title, variable, names) }
    }

    /// Looks at this file, or in this folder, and nowhere else.
    #[must_use]
    pub fn only(mut self, place: &Path) -> Self {
        // The loader would take a bare file name for a soname, and search for it.
        let place = std::path::absolute(place).unwrap_or_else(|_| place.to_owned());
        self.candidates = if place.is_dir() {
            self.names.iter().map(|name| place.join(name)).collect()
        } else {
            vec![place]
        };
        self.overridden = true;
        self
    }

    /// Looks in these folders next.
    #[must_use]
    pub fn folders(self, folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        folders.into_iter().fold(self, |search, folder| search.folder(folder.as_ref()))
    }

    fn folder(self, folder: &Path) -> Self {
        let names = self.names;
        self.then(names.iter().map(|name| folder.join(name)))
    }

    /// Looks next where the dynamic loader does.
    #[must_use]
    pub fn loader_path(self) -> Self {
        let paths = loader::candidates(self.names);
        self.then(paths.into_iter().filter(|path| !loader::is_foreign(path)))
    }

    fn then(mut self, paths: impl Iterator<Item = PathBuf>) -> Self {
        for path in paths {
            if !self.overridden && !self.candidates.contains(&path) {
                self.candidates.push(path);
            }
        }
        self
    }

    /// The first file that exists and is `preferred`, or else the first that exists.
    ///
    /// # Errors
    /// The paths tried, if there is none.
    pub fn locate(&self, preferred: impl Fn(&Path) -> bool) -> Outcome<&Path> {
        let mut present = self.candidates.iter().filter(|path| path.is_file());
        match present.clone().find(|path| preferred(path)).or_else(|| present.next()) {
            Some(path) => Ok(path),
            None => Err(self.not_found()),
        }
    }

    /// Opens a file that [`locate`](Self::locate) gave.
    ///
    /// # Safety
    /// The library's constructors are sound to run, and the signatures that are later given for its
    /// functions are the true ones.
    ///
    /// # Errors
    /// The path and its fault, if it cannot be loaded.
    pub unsafe fn open_file(&self, path: &Path) -> Outcome<Library> {
        // SAFETY: passed on to the caller.
        unsafe { Library::open(self.title, path, self.broken) }
    }

    /// Opens the first file found. A copy that the process has already loaded comes before it,
    /// since two copies of a driver do not know each other's memory.
    ///
    /// # Safety
    /// The library's constructors are sound to run, and the signatures that are later given for its
    /// functions are the true ones.
    ///
    /// # Errors
    /// As for [`locate`](Self::locate) and [`open_file`](Self::open_file).
    pub unsafe fn open(&self) -> Outcome<Library> {
        let by_name = |flags| {
            let mut names = self.names.iter().filter(|_| !self.overridden);
            names.find_map(|name| Library::by_soname(self.title, name, flags, self.broken))
        };
        if let Some(library) = by_name(libc::RTLD_NOLOAD) {
            return Ok(library);
        }
        match self.locate(|_| true) {
            // SAFETY: passed on to the caller.
            Ok(path) => unsafe { self.open_file(path) },
            // The loader also knows places that cannot be listed, such as the program's run path.
            Err(absent) => by_name(0).ok_or(absent),
        }
    }

    #[cold]
    fn not_found(&self) -> Status {
        let Self { title, variable, .. } = self;
        let mut message = if self.overridden {
            format!("{title} is not where {variable} says; tried:")
        } else {
            format!("{title} was not found ({variable} can name its file or folder); tried:")
        };
        for paths in self.candidates.chunk_by(|left, right| left.parent() == right.parent()) {
            message += &format!("\n  {}", paths[0].display());
            for name in paths[1..].iter().filter_map(|path| path.file_name()) {
                message += &format!(", {}", name.display());
            }
        }
        Status::new(self.absent, message).with_variable(self.overridden.then_some(variable))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: &[&str] = &["libwidget.so.2", "libwidget.so.1"];

    fn search() -> Search {
        Search::driver("the widget", "ANYGPU_TEST_WIDGET", NAMES)
    }

    #[test]
    fn an_absent_library_lists_the_paths_tried() {
        // SAFETY: there is nothing to load.
        let error = unsafe { search().folders(["/absent/one", "/absent/two"]).open() }.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NoDriver);
        let tried = "\n  /absent/one/libwidget.so.2, libwidget.so.1\n  /absent/two/libwidget.so.2";
        assert!(error.message().contains(tried), "{error}");
    }

    #[test]
    fn order_yields_to_preference_and_both_to_an_override() {
        let folder = tempfile::tempdir().unwrap();
        let [new, old] = [NAMES[0], NAMES[1]].map(|name| folder.path().join(name));
        std::fs::write(&new, "").unwrap();
        std::fs::write(&old, "").unwrap();
        let both = search().folders([folder.path()]);
        assert_eq!(both.locate(|_| false).unwrap(), new);
        assert_eq!(both.locate(|path| path == old).unwrap(), old);
        let overridden = search().only(Path::new("/absent")).folders([folder.path()]);
        assert!(overridden.locate(|_| true).unwrap_err().message().contains("is not where"));
    }
}
