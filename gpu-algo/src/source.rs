//! Puts together the C++ of one kernel: its file, the headers, and the settings of this instance.

use std::path::Path;

use gpu_core::{CppType, Source};
use gpu_loops::__algo::CHAIN_HEADERS;

/// A file of `kernels/`.
#[derive(Debug)]
pub(crate) struct File {
    pub name: &'static str,
    pub text: &'static str,
}

/// The [`File`] of this name.
macro_rules! file {
    ($name:expr) => {
        $crate::source::File {
            name: $name,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/kernels/", $name)),
        }
    };
}
pub(crate) use file as kernel_file;

/// The header that is written for each instance.
const SETTINGS: File =
    File { name: "settings.h", text: "#pragma once\n#include \"items.h\"\n/*settings*/\n" };
const HEADERS: &[File] = &[
    file!("items.h"),
    file!("block.h"),
    file!("tree.h"),
    file!("words.h"),
    file!("tile.h"),
    file!("chain.h"),
    file!("flips.h"),
    file!("radix.h"),
    file!("visit.h"),
    file!("bins.h"),
    file!("runs.h"),
    file!("serial_runs.h"),
];

/// What a name in `settings.h` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Type(&'static str),
    /// A type of this size and alignment, which is only moved.
    Moved(usize, usize),
    Number(usize),
    Switch(bool),
    /// A constant's C++ text.
    Constant(&'static str),
}

/// The widest access of any device.
pub(crate) const WIDEST_ACCESS: usize = 16;

/// The C++ twins of Rust types that need a header, which a line of the user's code cannot include.
const TOOLKIT_TYPES: [(&str, &str); 2] =
    [("__half", "cuda_fp16.h"), ("__nv_bfloat16", "cuda_bf16.h")];

impl Value {
    pub fn of<T: CppType>() -> Self {
        Self::Type(T::CPP_NAME)
    }

    pub fn moved<T>() -> Self {
        Self::Moved(size_of::<T>(), align_of::<T>().min(WIDEST_ACCESS))
    }
}

pub(crate) type Setting = (&'static str, Value);

/// The user's part of a kernel, as C++.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct UserText {
    /// It stands at file scope, ahead of the settings.
    pub definitions: String,
    /// The kernel's further parameters, each after a comma.
    pub parameters: String,
    /// Their names.
    pub arguments: String,
}

/// All that tells one compiled kernel from another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe<'a> {
    pub file: &'static File,
    /// The kernel's C++ name.
    pub kernel: &'static str,
    pub settings: &'a [Setting],
    pub user: &'a UserText,
}

impl Recipe<'_> {
    pub fn source(&self) -> Source {
        let path = |name| Path::new("anygpu/algo").join(name);
        let files = HEADERS.iter().chain([self.file, &SETTINGS]);
        let files = files.map(|file| (file.name, file.text)).chain(CHAIN_HEADERS);
        let files: Vec<_> = files.map(|(name, text)| (path(name), text)).collect();
        let whole = Source::from_embedded(&files, &path(self.file.name));
        // The user's text comes in last, so that only the compiler judges it.
        let text = (whole.expect("the kernels' includes are sound").text())
            .replace("/*parameters*/", &self.user.parameters)
            .replace("/*arguments*/", &self.user.arguments)
            .replacen("/*settings*/", &self.settings_text(), 1);
        Source::named(self.file.name, 1, text)
    }

    /// Whether the user's text or a setting has `cpp` in it.
    fn mentions(&self, cpp: &str) -> bool {
        let in_type =
            |(_, value): &Setting| matches!(value, Value::Type(name) if name.contains(cpp));
        self.user.definitions.contains(cpp) || self.settings.iter().any(in_type)
    }

    fn settings_text(&self) -> String {
        let headers = TOOLKIT_TYPES.iter().filter(|(cpp, _)| self.mentions(cpp));
        let mut text: String = headers.map(|(_, name)| format!("#include <{name}>\n")).collect();
        text += &self.user.definitions;
        text += "#line 1 \"anygpu/algo/settings.h\"\n";
        text.extend(self.settings.iter().map(|(name, value)| declaration(name, *value) + "\n"));
        text
    }
}

fn declaration(name: &str, value: Value) -> String {
    let inside = |declaration: String| format!("namespace algo {{ {declaration}; }}");
    match value {
        // A user's type is looked up at file scope, where none of the kernels' own names hide it.
        Value::Type(cpp) => {
            format!(
                "using anygpu_{name} = {cpp}; {}",
                inside(format!("using {name} = anygpu_{name}"))
            )
        }
        Value::Moved(size, align) => inside(format!("using {name} = Moved<{size}, {align}>")),
        Value::Number(number) => inside(format!("constexpr unsigned {name} = {number}")),
        Value::Switch(on) => inside(format!("constexpr bool {name} = {on}")),
        Value::Constant(cpp) => inside(format!("constexpr auto {name} = {cpp}")),
    }
}
