//! The modules of `gpu-core` import only those below them, and it knows the crates above it.

use std::path::{Path, PathBuf};

/// From the bottom up, as in docs/internals/architecture.md.
const LAYERS: &str = "lock threads steps units backend host_memory fork settings rank error data faulty \
                      placement compile state trace context order pool stream memory transfer \
                      device kernel graph texture raw kernels_macro macro_support";

pub fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(folder) => folder.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|ending| ending == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// What follows each `crate::` in the code of a file, less its tests: one name, or those in braces.
fn names_from_the_root(text: &str) -> Vec<&str> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut names = Vec::new();
    for (start, prefix) in code.match_indices("crate::") {
        let (before, rest) = (&code[..start], &code[start + prefix.len()..]);
        if before.rsplit('\n').next().unwrap().contains("//") {
            continue;
        }
        let list = rest.strip_prefix('{').and_then(|list| list.split('}').next());
        let paths = list.map_or(vec![rest], |list| list.split(',').collect());
        names.extend(paths.into_iter().filter_map(|path| words(path).next()));
    }
    names
}

#[test]
fn no_module_of_the_core_imports_one_above_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("gpu-core/src");
    let root = std::fs::read_to_string(folder.join("lib.rs")).unwrap();
    let height = |module: &str| words(LAYERS).position(|layer| layer == module);
    // A name that lib.rs exports counts as the module that it comes from.
    let height_of_name = |name: &str| {
        let exports = root.split("\npub use ").skip(1).filter_map(|rest| rest.split(';').next());
        let mut exports = exports.filter(|export| words(export).any(|word| word == name));
        height(name).or_else(|| exports.find_map(|export| height(words(export).next()?)))
    };
    let (mut imports, mut upward) = (0, Vec::new());
    for file in sources(&folder).iter().filter(|file| !file.ends_with("lib.rs")) {
        let name = file.strip_prefix(&folder).unwrap().to_str().unwrap();
        let own = height(words(name).next().unwrap());
        assert!(own.is_some(), "give the module of {name} a place in LAYERS");
        for imported in names_from_the_root(&std::fs::read_to_string(file).unwrap()) {
            imports += 1;
            if height_of_name(imported) > own {
                upward.push(format!("{name} imports {imported}"));
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn backtraces_hide_every_library_that_can_make_an_error() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let frames = std::fs::read_to_string(root.join("gpu-core/src/error/frames.rs")).unwrap();
    let hidden = frames.split_once("const OWN_PACKAGES").unwrap().1.split(';').next().unwrap();
    let mut libraries = 0;
    for folder in root.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
        let is_library = name.starts_with("gpu-") && !folder.join("src/main.rs").exists();
        if is_library && manifest.contains("\ngpu-core") {
            libraries += 1;
            assert!(hidden.contains(&format!("{name:?}")), "add {name} to OWN_PACKAGES");
        }
    }
    assert!(libraries > 5, "only {libraries} libraries were found");
}
