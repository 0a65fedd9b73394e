//! Files to and from real NumPy, which `ANYGPU_TEST_NUMPY` may name the folder of.

use std::fs;
use std::path::Path;
use std::process::Command;

use anygpu::ErrorKind::{InvalidArgument, Io};
use anygpu::float16::f16;
use anygpu::npy::{self, Element};
use anygpu::prelude::*;
use anyhow::{Result, ensure};
use num_complex::Complex;

use crate::{fails, own_host};

fn numpy(verb: &str, folder: &Path) -> Result<()> {
    let mut python = Command::new("python3");
    python.envs(std::env::var_os("ANYGPU_TEST_NUMPY").map(|folder| ("PYTHONPATH", folder)));
    let status = python.args(["-c", include_str!("with_numpy.py"), verb]).arg(folder).status()?;
    ensure!(status.success(), "NumPy could not {verb} the files");
    Ok(())
}

/// Loads each form of one array, compares it with NumPy's bytes, and saves it for NumPy to check.
fn compare<T: Element, const N: usize>(stream: &Stream<Host>, bytes: &Path) -> Result<()> {
    for form in 0..4 {
        let path = bytes.with_extension(format!("{form}.npy"));
        let grid = npy::load::<T, N, _>(stream, &path)?;
        ensure!(stream.download(&grid.cast::<u8>()?)? == fs::read(bytes)?, "{path:?} differs");
        npy::save(stream, bytes.with_extension("saved.npy"), &grid)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs NumPy"]
fn files_agree_with_numpy() -> Result<()> {
    let (device, folder) = (own_host()?, tempfile::tempdir()?);
    let (stream, folder) = (device.stream(), folder.path());
    numpy("write", folder)?;
    let paths: Vec<_> = fs::read_dir(folder)?.map(|entry| entry.unwrap().path()).collect();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|end| end == "bytes")) {
        let name = path.file_name().unwrap().to_string_lossy();
        macro_rules! by_name {
            ($($name:literal: $item:ty),*) => {
                match name.split('-').collect::<Vec<_>>()[..2] {
                    $(
                        [$name, "1"] => compare::<$item, 1>(stream, path)?,
                        [$name, "2"] => compare::<$item, 2>(stream, path)?,
                        [$name, "3"] => compare::<$item, 3>(stream, path)?,
                        [$name, "4"] => compare::<$item, 4>(stream, path)?,
                    )*
                    _ => panic!("{name} has an unknown type or rank"),
                }
            };
        }
        by_name!(
            "b1": u8, "i1": i8, "i2": i16, "i4": i32, "i8": i64, "u1": u8, "u2": u16, "u4": u32, "u8": u64,
            "f2": f16, "f4": f32, "f8": f64, "c8": Complex<f32>, "c16": Complex<f64>
        );
    }
    let points = stream.upload(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])?;
    npy::save(stream, folder.join("points.npy"), &points)?;
    numpy("check", folder)?;

    for (name, kind, cause) in [
        ("records.npy", InvalidArgument, "holds records of a structured type, but `f64`"),
        ("objects.npy", InvalidArgument, "holds NumPy's type \"|O\", but `f64`"),
        ("text.npy", InvalidArgument, "\"<U5\""),
        ("dates.npy", InvalidArgument, "\"<M8[ns]\""),
        ("b1-1-2.0.npy", InvalidArgument, "`bool`, which is read as `u8`"),
        ("c8-1-2.0.npy", InvalidArgument, "`Complex<f32>`"),
        ("archive.npz", Io, "an archive"),
    ] {
        fails(npy::load::<f64, 1, _>(stream, folder.join(name)), kind, cause);
    }
    Ok(())
}
