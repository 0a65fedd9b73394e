//! The files that a run leaves.

pub mod picture;
pub mod vtk;

use std::fs::File;
use std::io::{self, BufWriter, Write};

use crate::Failure;

/// Has `contents` write the file `path`, which is named in any error.
pub fn save(
    path: &str,
    contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<(), Failure> {
    let written = File::create(path).map(BufWriter::new).and_then(|mut file| {
        contents(&mut file)?;
        file.flush()
    });
    written.map_err(|error| format!("cannot write {path}: {error}").into())
}
