//! Flattening a file with its local includes.

use std::fs;
use std::path::Path;

use gpu_source::{Source, SourceError, scan};

/// Writes the files to a new folder and reads the first.
fn read<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Result<Source, SourceError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    Source::from_file_in(folder.path(), Path::new(files[0].0))
}

fn places(source: &Source) -> Vec<String> {
    let kernels = scan(source.text()).kernels;
    kernels.iter().map(|kernel| format!("{} {}", kernel.name, kernel.location)).collect()
}

#[test]
fn includes_are_relative_to_the_including_file() {
    let source = read(&[
        ("k/main.cu", "#include \"in/a.h\" /* a\n */\n#include \"cuda.h\"\n__global__ void m() {}"),
        ("k/in/a.h", "\u{feff}#pragma once\r\n#include \"b.h\"\r\n__global__ void a() {} // \\"),
        ("k/in/b.h", "// #include \"a.h\"\n__global__ void b() {}"),
    ])
    .unwrap();
    assert_eq!(places(&source), ["b k/in/b.h:2", "a k/in/a.h:3", "m k/main.cu:4"]);
    assert_eq!(source.files().len(), 3);
    assert!(source.text().contains("#include \"cuda.h\""));
    assert!(scan(source.text()).kernels.iter().all(|kernel| !kernel.is_conditional));
}

#[test]
fn a_guarded_file_is_copied_once_even_in_a_cycle() {
    let source = read(&[
        ("main.cu", "#include \"a.h\"\n#include \"b.h\"\n#include \"./a.h\"\n"),
        ("a.h", "#pragma once\n#include \"b.h\"\nint in_a;"),
        ("b.h", "// b\n#ifndef B\n#define B\n#include \"a.h\"\nint in_b;\n#endif // B"),
    ])
    .unwrap();
    assert_eq!(["in_a", "in_b"].map(|name| source.text().matches(name).count()), [1, 1]);
}

#[test]
fn a_copy_that_may_be_skipped_does_not_count() {
    let source = read(&[
        ("main.cu", "#if A\n#include \"a.h\"\n#endif\n#include \"a.h\"\n#include \"a.h\""),
        ("a.h", "#pragma once\n__global__ void in_a() {}"),
    ])
    .unwrap();
    assert_eq!(source.text().matches("in_a").count(), 2);
    assert!(source.text().contains("#endif\n#line 4 \"main.cu\"\n"));
    let kernels = scan(source.text()).kernels;
    assert_eq!((kernels.len(), kernels[0].is_conditional), (1, false));
}

#[test]
fn a_cycle_is_refused_where_it_closes() {
    let error = read(&[("a.cu", "#include \"b.h\""), ("b.h", "\n#include \"a.cu\"")]).unwrap_err();
    let expected = "b.h:2: include cycle: a.cu -> b.h -> a.cu; add `#pragma once`";
    assert_eq!(error.to_string(), expected);
    assert!(read(&[("a.cu", "#if 0\n#include \"a.cu\"\n#endif")]).is_ok());
}

#[test]
fn a_file_cannot_hide_a_part_of_the_one_that_includes_it() {
    let main = "#include \"a.h\"\n__global__ void k() {} /* */ auto text = R\"()\";";
    for header in ["int a;\n/* open\n", "int a;\nauto b = R\"(open\n"] {
        let error = read(&[("main.cu", main), ("a.h", header)]).unwrap_err();
        assert_eq!(error.to_string(), "a.h:2: this comment or raw string is never closed");
    }
}

#[test]
fn too_much_source_is_refused() {
    let huge = " ".repeat(Source::MAX_BYTES);
    let error = read(&[("a.cu", "\n#include \"b.h\""), ("b.h", &huge)]).unwrap_err();
    assert_eq!(error.to_string(), "a.cu:2: the kernel source is over the limit of 16 MiB");
    assert!(Source::new(huge).check_size().is_err());

    let many = |name| format!("#include \"{name}\"\n").repeat(200);
    let error = read(&[("a.cu", many("b.h")), ("b.h", many("c.h")), ("c.h", String::new())]);
    assert!(error.unwrap_err().to_string().contains("more than 10000 files are included"));
}

#[test]
fn what_is_not_text_is_refused_and_latin_1_is_not() {
    let missing = Source::from_file("no/such.cu").unwrap_err();
    assert!(missing.to_string().contains("cannot read no/such.cu"));
    assert!(read(&[("a.cu", b"\xff\xfei\0n\0t\0")]).unwrap_err().to_string().contains("UTF-8"));
    let latin_1 = read(&[("a.cu", b"// Schr\xf6dinger\n__global__ void k() {}")]).unwrap();
    assert_eq!(places(&latin_1), ["k a.cu:2"]);
}

#[test]
fn include_folders_are_searched_in_order_after_the_file_s_own() {
    let root = tempfile::tempdir().unwrap();
    let main =
        "#include \"near.h\"\n#include <near.h>\n#include <deep/far.h>\n#include <cuda_fp16.h>";
    let files = [
        ("main.cu", main),
        ("near.h", "beside"),
        ("one/near.h", "first"),
        ("one/cuda_fp16.h", "toolkit"),
        ("two/near.h", "second"),
        ("two/deep/far.h", "#include \"sibling.h\""),
        ("two/deep/sibling.h", "sibling"),
    ];
    for (name, text) in files {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let read = |folders: [&str; 2]| {
        Source::from_file_with(root.path().join("main.cu"), &folders.map(|it| root.path().join(it)))
    };
    let source = read(["one", "two"]).unwrap();
    let lines = source.text().lines().filter(|it| !it.is_empty() && !it.starts_with("#line"));
    assert_eq!(Vec::from_iter(lines), ["beside", "first", "sibling", "#include <cuda_fp16.h>"]);
    let error = read(["one", "tow"]).unwrap_err().to_string();
    assert!(error.ends_with("tow: there is no such include folder"), "{error}");
}
