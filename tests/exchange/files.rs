//! Files that go out and come back, bad files, and saves that fail.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use anygpu::ErrorKind::{InvalidArgument, Io, Unsupported};
use anygpu::Grid;
use anygpu::float16::bf16;
use anygpu::npy::{load, save};
use anygpu::prelude::*;
use anygpu::vector::Float2;
use anyhow::Result;

use crate::{fails, own_host};

/// A file of version 1 with this dictionary.
fn file(descriptor: &str, is_fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text =
        format!("{{'descr': {descriptor}, 'fortran_order': {is_fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), data].concat()
}

pub fn files_come_back<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = &folder.path().join("a 'name'.npy");
    let cells: Vec<_> = (0..12u8).map(f32::from).collect();
    let grid = Grid::upload(stream, [3, 4], &cells)?;
    save(stream, path, &grid)?;
    assert_eq!(fs::read(path)?[128..], *bytemuck::cast_slice::<f32, u8>(&cells));
    let back = load::<f32, 2, _>(stream, path)?;
    assert_eq!((back.shape(), stream.download(&back)?), ([3, 4], cells));
    assert_eq!(stream.download(&load::<[f32; 4], 1, _>(stream, path)?)?[1], [4.0, 5.0, 6.0, 7.0]);

    save(stream, path, grid.interior(1))?;
    assert_eq!(stream.download(&load::<f32, 2, _>(stream, path)?)?, [5.0, 6.0]);
    save(stream, path, &grid.slice(10..)?)?;
    assert_eq!(stream.download(&load::<f32, 1, _>(stream, path)?)?, [10.0, 11.0]);
    save(stream, path, &stream.zeros::<Float2>(5)?)?;
    assert_eq!(load::<f32, 2, _>(stream, path)?.shape(), [5, 2]);
    save(stream, path, grid.interior(2))?;
    assert_eq!(load::<f32, 2, _>(stream, path)?.shape(), [0, 0]);

    fs::write(path, file("'>u2'", "True", "(2L, 3L)", &[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 1, 0]))?;
    assert_eq!(stream.download(&load::<u16, 2, _>(stream, path)?)?, [1, 3, 5, 2, 4, 256]);
    assert_eq!(stream.download(&load::<[u16; 3], 1, _>(stream, path)?)?, [[1, 3, 5], [2, 4, 256]]);
    Ok(())
}

#[test]
fn a_wrong_type_or_rank_names_both() -> Result<()> {
    let (device, folder) = (own_host()?, tempfile::tempdir()?);
    let (stream, path) = (device.stream(), &folder.path().join("x.npy"));
    save(stream, path, &Grid::<f32, 2, _>::zeros(stream, [2, 3])?)?;
    let types = "x.npy\" holds `f32` (NumPy's \"<f4\"), but `f64` was asked for";
    assert_eq!(fails(load::<f64, 2, _>(stream, path), InvalidArgument, types).call(), "npy::load");
    fails(load::<i32, 2, _>(stream, path), InvalidArgument, "but `i32`");
    let ranks = "has rank 2, with the shape [2, 3], but a grid of rank 3 was asked for";
    fails(load::<f32, 3, _>(stream, path), InvalidArgument, ranks);
    fails(load::<[f32; 2], 1, _>(stream, path), InvalidArgument, "a shape that ends in [2]");
    fails(save(stream, path, &stream.zeros::<bf16>(1)?), Unsupported, "no type for `bf16`");
    Ok(())
}

#[test]
fn bad_files_are_refused_before_any_allocation() -> Result<()> {
    let (device, folder) = (own_host()?, tempfile::tempdir()?);
    let (stream, path) = (device.stream(), &folder.path().join("x.npy"));
    // Any allocation on the device would fail in another way, and so would these sizes on the host.
    device.set_pool_limit(Some(0));
    let doubles = |shape: &str| file("'<f8'", "False", shape, &[0; 15]);
    let long_header = [&b"\x93NUMPY\x02\x00\x00\x00\x01\x00"[..], &[b' '; 1 << 16]].concat();
    let cases: [(&[u8], &str); 12] = [
        (&doubles("(2,)"), "claims 16 bytes, for the shape [2] of `f64`, but only 15 follow"),
        (&doubles("(1125899906842624,)"), "claims 9007199254740992 bytes"),
        (&doubles("(2305843009213693952,)"), "more bytes than can be counted"),
        (&doubles("(-1,)"), "malformed"),
        (&doubles("(99999999999999999999999,)"), "malformed"),
        (&doubles(&"[".repeat(5000)), "too many brackets"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}", "claims to be 4294967295 bytes long, but only 2"),
        (&long_header, "the limit is 65535"),
        (b"\x93NUMPY\x04\x00\x02\x00\x00\x00{}", "version 4.0"),
        (b"PK\x03\x04", ".npz"),
        (b"1.0,2.0\n", "not a .npy file"),
        (b"", "not a .npy file"),
    ];
    for (bytes, cause) in cases {
        fs::write(path, bytes)?;
        fails(load::<f64, 1, _>(stream, path), Io, cause);
    }
    let whole = file("'<f8'", "False", "(1,)", &[0; 8]);
    for len in 0..whole.len() {
        fs::write(path, &whole[..len])?;
        fails(load::<f64, 1, _>(stream, path), Io, "x.npy");
    }
    fails(load::<f64, 1, _>(stream, folder.path()), Io, "not a regular file");
    fails(load::<f64, 1, _>(stream, folder.path().join("none")), Io, "No such file");
    Ok(())
}

#[test]
fn damaged_headers_never_panic() -> Result<()> {
    let (device, folder) = (own_host()?, tempfile::tempdir()?);
    let (path, mut rng) = (&folder.path().join("x.npy"), fastrand::Rng::with_seed(7));
    for _ in 0..500 {
        let mut bytes = file("'>i2'", "True", "(2, 3)", &[1; 12]);
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len() - 12);
            bytes[at] = *rng.choice(b"0129(),'\\{}[]-+.ejxL \n\xff").unwrap();
        }
        fs::write(path, bytes)?;
        match load::<i16, 2, _>(device.stream(), path) {
            Ok(grid) => assert!(grid.len() <= 6),
            Err(error) => assert!(matches!(error.kind(), Io | InvalidArgument), "{error}"),
        }
    }
    Ok(())
}

#[test]
fn a_save_keeps_links_and_permissions() -> Result<()> {
    let (device, folder) = (own_host()?, tempfile::tempdir()?);
    let [path, link, plain] = ["x.npy", "link", "plain"].map(|name| folder.path().join(name));
    let (stream, mode) = (device.stream(), |path| fs::metadata(path).unwrap().permissions().mode());
    symlink("x.npy", &link)?;
    fs::write(&plain, "")?;
    save(stream, &link, &stream.zeros::<u8>(1)?)?;
    assert_eq!(mode(&path), mode(&plain));

    fs::set_permissions(&path, Permissions::from_mode(0o660))?;
    save(stream, &link, &stream.zeros::<u8>(2)?)?;
    assert_eq!((load::<u8, 1, _>(stream, &path)?.len(), mode(&path) & 0o777), (2, 0o660));
    assert!(link.is_symlink());
    fails(save(stream, folder.path().join("no/x.npy"), &stream.zeros::<u8>(1)?), Io, "no/x.npy");
    fails(save(stream, folder.path(), &stream.zeros::<u8>(1)?), Io, "directory");
    assert_eq!(fs::read_dir(&folder)?.count(), 3);
    Ok(())
}

/// A limit on the size of files stands for a full disk. It binds the whole process, so the test runs
/// itself again in a child.
#[test]
fn a_failed_save_leaves_the_old_file() -> Result<()> {
    const PATH: &str = "ANYGPU_TEST_SAVE_TO";
    let device = own_host()?;
    let stream = device.stream();
    if let Some(path) = std::env::var_os(PATH) {
        // SAFETY: both calls take plain values.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 1000, rlim_max: 1000 });
        }
        fails(save(stream, path, &stream.zeros::<u8>(5000)?), Io, "too large");
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let path = &folder.path().join("x.npy");
    save(stream, path, &stream.upload(&[7u8])?)?;
    let mut child = std::process::Command::new(std::env::current_exe()?);
    let output = child.arg("a_failed_save_leaves_the_old_file").env(PATH, path).output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{report}");
    assert_eq!(stream.download(&load::<u8, 1, _>(stream, path)?)?, [7]);
    assert_eq!(fs::read_dir(&folder)?.count(), 1);
    Ok(())
}
