//! Writes a file so that a failure, or a reader meanwhile, finds the old one whole.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What `File::create` asks for, and the umask then narrows.
const NEW_FILE_MODE: u32 = 0o666;

/// Makes `path` hold `parts`, one after another.
pub(super) fn write(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let write_to = |mut file: &File| parts.iter().try_for_each(|part| file.write_all(part));
    // A rename would go ahead even if the old file is protected, so this asks for the right to write.
    let old = match OpenOptions::new().write(true).open(path) {
        Ok(file) => match file.metadata()? {
            old if old.is_file() => Some(old.permissions()),
            // A pipe or a device has no contents to keep, and must stay what it is.
            _ => return write_to(&file),
        },
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };

    let path = behind_links(path);
    let mode = old.clone().unwrap_or(Permissions::from_mode(NEW_FILE_MODE));
    let folder = path.parent().unwrap_or(&path);
    let new = tempfile::Builder::new().prefix(".npy-").permissions(mode).tempfile_in(folder)?;
    write_to(new.as_file())?;
    if let Some(permissions) = old {
        new.as_file().set_permissions(permissions)?;
        // Some file systems report a full disk only now, and a crash must not lose both files.
        new.as_file().sync_data()?;
    }
    new.persist(&path)?;
    Ok(())
}

/// The file that `path` names, which need not exist. Opening it has shown that the links end.
fn behind_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while let Ok(target) = fs::read_link(&path) {
        path.pop();
        path.push(target);
    }
    path
}
