//! What a cache entry remembers of the files and the environment that it was compiled from.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest as _, Sha256};

use super::bytes::Reader;
use super::codec::{Digest, Writer};

/// The coarsest clock of a file system. A file may change twice within it and keep its times.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// What was at one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Fingerprint {
    path: PathBuf,
    /// While this stays the same, the file need not be read.
    stamp: Option<String>,
    /// The hash of a file. It still matches in a fresh checkout, or on another node.
    content: Option<Digest>,
}

impl Fingerprint {
    /// Those of a compilation that began at `start`; `None` if it may have read something else.
    pub fn of_all(paths: &[PathBuf], start: SystemTime) -> Option<Vec<Self>> {
        // One missing folder stands for all that was looked for in it.
        let shortened = |path| {
            let missing =
                Path::ancestors(path).take_while(|it| *it != Path::new("") && !it.exists());
            missing.last().unwrap_or(path)
        };
        let mut paths: Vec<_> = paths.iter().map(|path| shortened(path)).collect();
        gpu_source::sort::by(&mut paths, Ord::cmp);
        paths.dedup();
        paths.into_iter().map(|path| Self::of(path, start)).collect()
    }

    fn of(path: &Path, start: SystemTime) -> Option<Self> {
        let content = content(path);
        // Asked second, so that a change while the file is hashed shows too.
        let metadata = fs::metadata(path).ok();
        let mut stamp = Some(stamp(metadata.as_ref()));
        if let Some(file) = metadata.filter(|it| !it.is_dir()) {
            content?;
            let age = start.duration_since(changed_by(&file)).ok()?;
            stamp = stamp.filter(|_| age > CLOCK_TICK);
        }
        Some(Self { path: path.to_owned(), stamp, content })
    }

    pub fn is_current(&self) -> bool {
        self.stamp == Some(stamp(fs::metadata(&self.path).ok().as_ref()))
            || self.content.is_some() && self.content == content(&self.path)
    }

    pub fn write(&self, out: &mut Writer) {
        out.bytes(self.path.as_os_str().as_bytes());
        out.option(self.stamp.as_ref(), Writer::bytes);
        out.option(self.content.as_ref(), |out, digest| out.raw(digest));
    }

    pub fn read(from: &mut Reader<'_>) -> Option<Self> {
        let path = OsStr::from_bytes(from.sized_bytes()?).into();
        Some(Self { path, stamp: from.option(Reader::text)?, content: from.option(Reader::array)? })
    }
}

/// It holds the time of the last change, which unlike that of modification no program can set back.
fn stamp(metadata: Option<&Metadata>) -> String {
    match metadata {
        None => "absent".to_owned(),
        Some(folder) if folder.is_dir() => "folder".to_owned(),
        Some(file) => {
            let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
            format!("{} {} {times:?}", file.ino(), file.len())
        }
    }
}

/// The latest that a file can have changed. Some file systems keep only whole seconds.
fn changed_by(file: &Metadata) -> SystemTime {
    let time = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH + time + if file.ctime_nsec() == 0 { CLOCK_TICK } else { Duration::ZERO }
}

fn content(path: &Path) -> Option<Digest> {
    let bytes = path.is_file().then(|| fs::read(path))?;
    Some(Sha256::digest(bytes.ok()?).into())
}

/// Text for a key, which changes with a compiler's file and does not read it.
///
/// # Errors
/// If the file cannot be examined.
pub fn file_identity(path: &Path) -> io::Result<String> {
    let (file, metadata) = (path.canonicalize()?, path.metadata()?);
    let (bytes, seconds, nanoseconds) = (metadata.len(), metadata.mtime(), metadata.mtime_nsec());
    Ok(format!("{} ({bytes} bytes, modified {seconds}.{nanoseconds:09})", file.display()))
}

/// Text for a key: `, NAME="value"` for each of these variables that is set.
pub fn environment_identity<'a>(names: impl IntoIterator<Item = &'a &'a str>) -> String {
    let setting = |name| Some(format!(", {name}={:?}", std::env::var_os(name)?));
    names.into_iter().filter_map(setting).collect()
}
