//! The kernel cache: one checksummed file for each compiled unit, named by the hash of its request.
//! The headers that a compiler finds are known only afterwards, so the entry itself lists those.
//!
//! Entries are code, so only files and folders that nobody else can write are trusted. The cache
//! never fails a build: whatever goes wrong here costs a compile.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{env, iter, thread};

use tempfile::{Builder, NamedTempFile};

use super::Image;
use super::bytes::Reader;
use super::codec::{Digest, Writer};
use super::fingerprint::Fingerprint;
use crate::backend::{Inputs, Outcome};
use crate::settings;

const MAGIC: &[u8; 8] = b"ANYGPU-C";
const ENTRY: &str = "kernel";
const LOCK: &str = "lock";
const PARTIAL: &str = "partial";

const DEFAULT_LIMIT_MIB: u64 = 1024;
const WRITABLE_BY_OTHERS: u32 = 0o022;

/// A process that is stopped while it holds a lock delays the others by no more than this.
const LOCK_PATIENCE: Duration = Duration::from_secs(120);
const LOCK_POLL: Duration = Duration::from_millis(10);
/// A lock or a partial file this old was left by a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// A folder of compiled kernels.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

/// One file of a [`Cache`].
#[derive(Clone, Debug)]
pub struct CacheEntry {
    /// The file.
    pub path: PathBuf,
    /// Its size.
    pub bytes: u64,
    /// When it was last written or used.
    pub used: SystemTime,
}

impl CacheEntry {
    /// The target that it was compiled for and what it holds; `None` if it is damaged.
    pub fn read(&self) -> Option<(String, Image)> {
        read_entry(&self.path, self.bytes).map(|(_, stored)| (stored.target, stored.image))
    }
}

/// What the file of an entry holds.
pub(super) struct Stored {
    pub key: Digest,
    pub target: String,
    pub image: Image,
    /// They run to the end of the file.
    inputs: Vec<Fingerprint>,
}

impl Stored {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Writer::file(MAGIC);
        out.raw(&self.key);
        out.bytes(&self.target);
        out.image(&self.image);
        self.inputs.iter().for_each(|input| input.write(&mut out));
        out.seal()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let stored = Reader::file(MAGIC, bytes, |from| {
            let (key, target, image) = (from.array()?, from.text()?, from.image()?);
            let inputs = iter::from_fn(|| (!from.is_empty()).then(|| Fingerprint::read(from)));
            Some(Self { key, target, image, inputs: inputs.collect::<Option<_>>()? })
        });
        stored.ok()
    }
}

impl Cache {
    /// A cache in `folder` that holds at most `limit` bytes. A limit of 0 turns it off.
    pub fn new(folder: impl Into<PathBuf>, limit: u64) -> Self {
        Self { folder: folder.into(), limit }
    }

    /// The cache that `ANYGPU_CACHE_DIR` and `ANYGPU_CACHE_MIB` choose, by default in the user's
    /// cache folder; `None` if there is no such folder. It touches no file.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the size is not a number.
    pub fn from_environment() -> Outcome<Option<Self>> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let absolute = |name| variable(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let mebibytes =
            settings::variable("ANYGPU_CACHE_MIB", "a whole number", |text| text.parse().ok())?
                .unwrap_or(DEFAULT_LIMIT_MIB);
        let folder = variable("ANYGPU_CACHE_DIR")
            .map(PathBuf::from)
            .or_else(|| Some(absolute("XDG_CACHE_HOME")?.join("anygpu")))
            .or_else(|| Some(absolute("HOME")?.join(".cache/anygpu")));
        Ok(folder.map(|folder| Self::new(folder, mebibytes.saturating_mul(1 << 20))))
    }

    /// Where the entries are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The most bytes that it holds.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Makes the folder if it is missing, and tries writing to it.
    ///
    /// # Errors
    /// Why no entry could be stored.
    pub fn require_writable(&self) -> io::Result<()> {
        self.prepare()?;
        self.write_partial(&Digest::default(), MAGIC)?.close()
    }

    /// Makes the folder if it is missing, and refuses one that somebody else could write into.
    pub(super) fn prepare(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        require_private(&fs::metadata(&self.folder)?)
    }

    /// The entries, the most recently used first.
    ///
    /// # Errors
    /// If the folder is there and cannot be read.
    pub fn entries(&self) -> io::Result<Vec<CacheEntry>> {
        self.files(&[ENTRY])
    }

    /// Removes every entry and no other file, and gives their number.
    ///
    /// # Errors
    /// If one cannot be removed.
    pub fn clear(&self) -> io::Result<usize> {
        let entries = self.entries()?;
        entries.iter().try_for_each(|entry| remove(&entry.path))?;
        self.remove_abandoned()?;
        Ok(entries.len())
    }

    /// The image stored under `key`, or else what `compile` makes, which is then stored if its
    /// inputs are known. Of the threads and processes that miss at once, one compiles and the others
    /// wait for it.
    pub(super) fn get_or_compile(
        &self,
        key: &Digest,
        target: &str,
        compile: impl FnOnce() -> Outcome<(Image, Inputs)>,
    ) -> Outcome<Image> {
        if self.limit == 0 || self.prepare().inspect_err(|error| self.warn(error)).is_err() {
            return Ok(compile()?.0);
        }
        if let Some(image) = self.load(key) {
            return Ok(image);
        }
        let _lock = Lock::acquire(self.path(key, LOCK));
        if let Some(image) = self.load(key) {
            return Ok(image);
        }
        let start = SystemTime::now();
        let (image, inputs) = compile()?;
        let Inputs::Paths(paths) = inputs else { return Ok(image) };
        let Some(inputs) = Fingerprint::of_all(&paths, start) else { return Ok(image) };
        let stored = Stored { key: *key, target: target.to_owned(), image, inputs };
        if let Err(error) = self.store(&stored).and_then(|()| self.trim()) {
            self.warn(&error);
        }
        Ok(stored.image)
    }

    fn warn(&self, error: &io::Error) {
        tracing::warn!("cannot use the kernel cache in {}: {error}", self.folder.display());
    }

    fn path(&self, key: &Digest, extension: &str) -> PathBuf {
        self.folder.join(stem(key)).with_extension(extension)
    }

    fn load(&self, key: &Digest) -> Option<Image> {
        let (file, stored) = read_entry(&self.path(key, ENTRY), self.limit)?;
        // On a read-only disk this fails, and nothing is evicted from there either.
        let _ = file.set_modified(SystemTime::now());
        let is_current = stored.key == *key && stored.inputs.iter().all(Fingerprint::is_current);
        is_current.then_some(stored.image)
    }

    fn store(&self, stored: &Stored) -> io::Result<()> {
        let (key, bytes) = (&stored.key, stored.encode());
        if bytes.len() as u64 > self.limit {
            return Ok(());
        }
        self.write_partial(key, &bytes)?.persist(self.path(key, ENTRY))?;
        Ok(())
    }

    /// Writes a private file that no reader looks at.
    fn write_partial(&self, key: &Digest, bytes: &[u8]) -> io::Result<NamedTempFile> {
        let (prefix, suffix) = (format!("{}.", stem(key)), format!(".{PARTIAL}"));
        let mut file = Builder::new().prefix(&prefix).suffix(&suffix).tempfile_in(&self.folder)?;
        file.write_all(bytes).map(|()| file)
    }

    /// Removes the least recently used entries that do not fit the limit.
    fn trim(&self) -> io::Result<()> {
        let mut total = 0_u64;
        for entry in self.entries()? {
            total = total.saturating_add(entry.bytes);
            if total > self.limit {
                remove(&entry.path)?;
            }
        }
        self.remove_abandoned()
    }

    fn remove_abandoned(&self) -> io::Result<()> {
        let files = self.files(&[LOCK, PARTIAL])?;
        let is_old =
            |file: &&CacheEntry| file.used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
        files.iter().filter(is_old).try_for_each(|file| remove(&file.path))
    }

    /// The files that are named by a key and have one of `extensions`, the newest first.
    fn files(&self, extensions: &[&str]) -> io::Result<Vec<CacheEntry>> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let describe = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let (stem, extension) = (name.split_once('.')?.0, name.rsplit_once('.')?.1);
            let is_key = stem.len() == 2 * size_of::<Digest>()
                && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
            let metadata = file.metadata().ok().filter(Metadata::is_file)?;
            let (bytes, used) = (metadata.len(), metadata.modified().ok()?);
            (is_key && extensions.contains(&extension)).then(|| CacheEntry {
                path: file.path(),
                bytes,
                used,
            })
        };
        let mut files: Vec<_> = listing.flatten().filter_map(describe).collect();
        gpu_source::sort::by_key(&mut files, |file| std::cmp::Reverse(file.used));
        Ok(files)
    }
}

fn stem(key: &Digest) -> String {
    key.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn read_entry(path: &Path, most_bytes: u64) -> Option<(File, Stored)> {
    let mut file = private_file().read(true).open(path).ok()?;
    // The open file is checked as well as its folder, which might have been swapped since.
    let metadata = file.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > most_bytes || require_private(&metadata).is_err() {
        return None;
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    Some((file, Stored::decode(&bytes)?))
}

/// Options that follow no link, wait for no pipe, and create for this user alone.
fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

fn require_private(metadata: &Metadata) -> io::Result<()> {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    let problem = if metadata.uid() != unsafe { libc::geteuid() } {
        "it belongs to another user"
    } else if metadata.mode() & WRITABLE_BY_OTHERS != 0 {
        "other users can write to it"
    } else {
        return Ok(());
    };
    Err(io::Error::new(io::ErrorKind::PermissionDenied, problem))
}

/// Removes a file that another process may have removed first.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// The right to compile one entry. Its holder removes the file, and the system unlocks it.
struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// Waits for the lock. `None` means going on without it: locking does not work here, or the
    /// holder is stuck, or has finished. If that one failed, queueing would only repeat its failure
    /// one process at a time.
    fn acquire(path: PathBuf) -> Option<Self> {
        let file = private_file().write(true).create(true).open(&path).ok()?;
        let start = Instant::now();
        loop {
            let attempt = file.try_lock();
            // The path is asked, since NFS keeps a removed file that is open under another name.
            if fs::metadata(&path).ok()?.ino() != file.metadata().ok()?.ino() {
                return None;
            }
            match attempt {
                Ok(()) => return Some(Self { path, _file: file }),
                Err(TryLockError::WouldBlock) if start.elapsed() < LOCK_PATIENCE => {
                    thread::sleep(LOCK_POLL);
                }
                Err(_) => return None,
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays behind is locked again by the next miss, or swept as abandoned.
        let _ = fs::remove_file(&self.path);
    }
}
