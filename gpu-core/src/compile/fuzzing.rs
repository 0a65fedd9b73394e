//! The private readers, for the targets in `fuzz/`.

use super::cache::Stored;
use super::{Bundle, Image};

/// Reads a bundle, and looks each entry up by its own label.
///
/// # Errors
/// What is wrong with the file.
///
/// # Panics
/// If a look-up finds nothing, or an entry with another label.
pub fn read_bundle(bytes: &[u8]) -> Result<(Bundle, Vec<Image>), String> {
    let bundle = Bundle::from_bytes(bytes)?;
    let images = bundle.entries.iter().map(|(label, image)| {
        assert_eq!(bundle.find(label, |_| true).map(|(found, _)| found), Ok(label));
        image.clone()
    });
    let images = images.collect();
    Ok((bundle, images))
}

/// Reads a cache entry, and gives its image and the bytes that storing it again would write.
pub fn read_cache_entry(bytes: &[u8]) -> Option<(Image, Vec<u8>)> {
    let stored = Stored::decode(bytes)?;
    let written = stored.encode();
    Some((stored.image, written))
}

/// The initial value of a variable in an ELF file.
pub fn variable_bytes<'a>(binary: &'a [u8], name: &str) -> Option<&'a [u8]> {
    super::binary::variable_bytes(binary, name)
}
