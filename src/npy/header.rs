//! The header of a file. `ndarray-npy` parses and writes it, and this module first refuses what
//! would make that parser allocate or search without bound.

use std::fs::File;
use std::io::{self, Read, Seek};

use ndarray_npy::npy::header::{Header as Parsed, Layout};

use crate::element::{Kind, Number};

const MAGIC: &[u8] = b"\x93NUMPY";
const ZIP_MAGIC: &[u8] = b"PK";
/// Only records need a longer header than version 1 can hold.
const LONGEST: u64 = u16::MAX as u64;
/// A header of numbers has two opening brackets. The parser's time doubles with each level of them.
const MOST_BRACKETS: usize = 6;
/// How NumPy starts the type of records.
const RECORDS: &[u8] = b"'descr': [";

const LETTERS: [(Kind, char); 5] = [
    (Kind::Bool, 'b'),
    (Kind::Signed, 'i'),
    (Kind::Unsigned, 'u'),
    (Kind::Float, 'f'),
    (Kind::Complex, 'c'),
];
/// The marks of this machine's order of bytes, and of the other.
const ORDERS: (char, char) = if cfg!(target_endian = "little") { ('<', '>') } else { ('>', '<') };

#[derive(Default)]
pub(super) struct Header {
    /// NumPy's name of the type, such as `<f8`. Records have none.
    descriptor: Option<String>,
    pub shape: Vec<usize>,
    pub is_fortran: bool,
    /// Whether the bytes of a number are in the other order than this machine's.
    pub is_swapped: bool,
    /// The bytes that follow the header.
    data_bytes: u64,
}

impl Header {
    /// Leaves `file` at the start of the data.
    pub fn read(file: &mut File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        let (start, end) = text_range(file, size)?;
        let mut bytes = vec![0; end as usize];
        file.rewind()?;
        file.read_exact(&mut bytes)?;

        let text = &mut bytes[start..];
        if text.windows(RECORDS.len()).any(|window| window == RECORDS) {
            return Ok(Self::default());
        }
        if text.iter().filter(|byte| b"([{".contains(byte)).count() > MOST_BRACKETS {
            return Err(malformed("it has too many brackets"));
        }
        // Under Python 2, NumPy could write a length as `3L`.
        for at in 1..text.len() {
            if text[at] == b'L' && text[at - 1].is_ascii_digit() {
                text[at] = b' ';
            }
        }
        let parsed = Parsed::from_reader(&mut &bytes[..]).map_err(malformed)?;
        let Some(descriptor) = parsed.type_descriptor.as_string() else {
            return Err(malformed("its `descr` is not the name of a type"));
        };
        Ok(Self {
            is_swapped: descriptor.starts_with(ORDERS.1),
            descriptor: Some(descriptor.clone()),
            shape: parsed.shape,
            is_fortran: parsed.layout.is_fortran(),
            data_bytes: size - end,
        })
    }

    /// Gives a phrase that names both types, unless the file holds `wanted`.
    pub fn check_type(&self, wanted: Number) -> Result<(), String> {
        let found = match self.descriptor.as_deref().map(|name| (name, number_named(name))) {
            Some((_, Some(number))) if wanted.accepts(number) => return Ok(()),
            Some((name, Some(number))) => format!("{number} (NumPy's {name:?})"),
            Some((name, None)) => format!("NumPy's type {name:?}"),
            None => "records of a structured type".to_owned(),
        };
        Err(format!("holds {found}, but {wanted} was asked for"))
    }

    /// How many numbers the shape has, if the file holds them all.
    pub fn checked_len(&self, number: Number) -> io::Result<usize> {
        let Self { shape, data_bytes, .. } = self;
        let size = usize::from(number.bytes);
        let bytes = shape.iter().try_fold(size, |bytes, extent| bytes.checked_mul(*extent));
        let claim = match bytes {
            Some(bytes) if bytes as u64 <= *data_bytes => return Ok(bytes / size),
            Some(bytes) => format!("{bytes} bytes"),
            None => "more bytes than can be counted".to_owned(),
        };
        Err(io::Error::other(format!(
            "its header claims {claim}, for the shape {shape:?} of {number}, but only {data_bytes} follow"
        )))
    }
}

/// Where the header's text starts and ends, in a file of `size` bytes.
fn text_range(file: &mut File, size: u64) -> io::Result<(usize, u64)> {
    let mut lead = Vec::new();
    file.take(12).read_to_end(&mut lead)?;
    let (start, length) = match lead.strip_prefix(MAGIC) {
        Some(&[1, 0, low, high, ..]) => (10, u64::from(u16::from_le_bytes([low, high]))),
        Some(&[2 | 3, 0, a, b, c, d]) => (12, u64::from(u32::from_le_bytes([a, b, c, d]))),
        Some(&[major, minor, _, _, _, _]) => {
            let reason =
                format!("it has version {major}.{minor} of the format, and not 1.0, 2.0 or 3.0");
            return Err(io::Error::other(reason));
        }
        Some(_) => return Err(io::Error::other("it ends within its header")),
        None if lead.starts_with(ZIP_MAGIC) => {
            return Err(io::Error::other("it is an archive, such as a .npz file; unzip it first"));
        }
        None => return Err(io::Error::other("it is not a .npy file")),
    };
    let rest = size.saturating_sub(start as u64);
    if length > rest {
        let reason = format!("its header claims to be {length} bytes long, but only {rest} follow");
        return Err(io::Error::other(reason));
    }
    if length > LONGEST {
        return Err(malformed(format!("it is {length} bytes long, and the limit is {LONGEST}")));
    }
    Ok((start, start as u64 + length))
}

/// The parser's messages quote the file, so they are cut short and escaped.
fn malformed(cause: impl ToString) -> io::Error {
    let printable = |letter: char| if letter.is_control() { ' ' } else { letter };
    let cause: String = cause.to_string().chars().take(300).map(printable).collect();
    let words: Vec<_> = cause.split_whitespace().collect();
    io::Error::other(format!("its header is malformed: {}", words.join(" ")))
}

fn number_named(descriptor: &str) -> Option<Number> {
    let name = descriptor.strip_prefix(['<', '>', '|', '=']).unwrap_or(descriptor);
    LETTERS.into_iter().find_map(|(kind, letter)| {
        Some(Number { kind, bytes: name.strip_prefix(letter)?.parse().ok()? })
    })
}

/// The header of a row-major array, if NumPy has its type.
pub(super) fn to_bytes(number: Number, shape: Vec<usize>) -> Option<Vec<u8>> {
    let (_, letter) = LETTERS.into_iter().find(|(kind, _)| *kind == number.kind)?;
    let order = if number.bytes == 1 { '|' } else { ORDERS.0 };
    let type_descriptor = format!("'{order}{letter}{}'", number.bytes).parse().ok()?;
    Parsed { type_descriptor, layout: Layout::Standard, shape }.to_bytes().ok()
}
