//! Has a C++ compiler compare the tables with a vendor's real headers.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Constant, Function, Layout, Type};

/// C++ assertions about a header, written from the tables that run.
#[derive(Debug)]
pub struct HeaderCheck {
    source: String,
}

impl HeaderCheck {
    /// Starts from C++ that includes the headers and says what the handle types stand for.
    pub fn new(preamble: &str) -> Self {
        Self { source: format!("{preamble}\n{}", include_str!("header_check.h")) }
    }

    /// Asserts each function's signature.
    pub fn functions(&mut self, functions: &[Function]) -> &mut Self {
        for &Function { symbol, parameters, result } in functions {
            let list: Vec<_> = parameters.iter().map(|parameter| spell(parameter.text)).collect();
            let signature = format!("{}({})", spell(result.text), list.join(", "));
            self.assert(&format!("matches<{signature}, decltype({symbol})>"), symbol);
            for &passed in parameters.iter().chain([&result]).filter(|passed| passed.bytes > 0) {
                self.assert_size(passed, symbol);
            }
        }
        self
    }

    /// As [`functions`](Self::functions), with C++ `aliases` that hold only for these. So one table
    /// can serve a family of functions that differ in a type.
    pub fn functions_with(&mut self, aliases: &str, functions: &[Function]) -> &mut Self {
        self.source += &format!("namespace scope_{} {{\n{aliases}\n", self.source.len());
        self.functions(functions).source += "}\n";
        self
    }

    /// Asserts each constant's value.
    pub fn constants(&mut self, constants: &[Constant]) -> &mut Self {
        for (name, value) in constants {
            self.assert(&format!("static_cast<long long>({name}) == {value}"), name);
        }
        self
    }

    /// Asserts each struct's size and alignment, and each field's offset and type.
    pub fn layouts(&mut self, layouts: &[Layout]) -> &mut Self {
        for &Layout { whole, alignment, fields } in layouts {
            let name = whole.text;
            self.assert_size(whole, name);
            self.assert(&format!("alignof({name}) == {alignment}"), name);
            for &(field, offset, held) in fields.iter().filter(|field| !field.0.starts_with('_')) {
                let field = field.trim_start_matches("r#");
                let member = format!("{name}::{field}");
                self.assert(&format!("offsetof({name}, {field}) == {offset}"), &member);
                self.assert(&format!("matches<{}, decltype({member})>", spell(held.text)), &member);
                self.assert_size(held, &member);
            }
        }
        self
    }

    /// Compiles the assertions with `CXX`, or else `c++`, against each folder of headers that an
    /// environment variable lists.
    ///
    /// # Panics
    /// If it lists none, or with the compiler's diagnostics, which name each item that differs.
    #[track_caller]
    pub fn assert_for_each_folder_in(&self, variable: &str) {
        let folders = crate::load::folders_under(variable, &[""]);
        assert!(!folders.is_empty(), "{variable} lists no folder of headers");
        for folder in folders {
            if let Err(error) = self.run(&folder) {
                panic!("against {}:\n{error}", folder.display());
            }
        }
    }

    fn run(&self, folder: &Path) -> io::Result<()> {
        let mut command = Command::new(std::env::var_os("CXX").unwrap_or(OsString::from("c++")));
        command.args(["-std=c++17", "-fsyntax-only", "-w", "-x", "c++", "-", "-I"]).arg(folder);
        let mut compiler = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        if let Some(mut input) = compiler.stdin.take() {
            input.write_all(self.source.as_bytes())?;
        }
        let output = compiler.wait_with_output()?;
        if output.status.success() {
            return Ok(());
        }
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr)))
    }

    fn assert_size(&mut self, checked: Type, item: &str) {
        self.assert(&format!("sizeof({}) == {}", spell(checked.text), checked.bytes), item);
    }

    fn assert(&mut self, condition: &str, item: &str) {
        self.source += &format!("static_assert({condition}, \"{item} differs\");\n");
    }
}

/// A Rust type in C++. Plain names stay, and are aliases there.
fn spell(rust: &str) -> String {
    let rust = rust.trim();
    let array = rust.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.rsplit_once(';'));
    if let Some(pointee) = rust.strip_prefix("*mut").or(rust.strip_prefix("*const")) {
        format!("{}*", spell(pointee))
    } else if let Some((item, length)) = array {
        format!("Array<{}, {length}>", spell(item))
    } else if rust == "()" {
        "void".to_owned()
    } else {
        rust.to_owned()
    }
}

#[cfg(test)]
#[allow(dead_code, reason = "the tables are described and never called")]
mod tests {
    use std::ffi::{c_char, c_int, c_uint};

    use super::*;
    use crate::table::Code;

    crate::function_table! {
        struct Table {
            fn paint(name: *const c_char, coats: c_uint) -> Code;
        }
    }
    crate::c_constants! { GLOSS: c_int = 2; }
    crate::c_structs! { struct Tin { litres: f32, colour: [c_int; 3] } }

    const HEADER: &str = "enum Result { GLOSS = 2 };
        struct Tin { float litres; int colour[3]; };
        Result paint(const char* name, unsigned coats);";

    fn check(header: &str) -> io::Result<()> {
        let mut check = HeaderCheck::new(header);
        check.functions(&Table::functions()).constants(CONSTANTS).layouts(LAYOUTS);
        check.run(Path::new("."))
    }

    #[test]
    fn each_kind_of_difference_is_named() {
        check(HEADER).unwrap();
        for (right, wrong, item) in [
            ("= 2", "= 3", "GLOSS"),
            ("float litres", "int litres", "Tin::litres"),
            ("unsigned coats", "int coats", "paint"),
            (", unsigned coats", "", "paint"),
        ] {
            let error = check(&HEADER.replace(right, wrong)).unwrap_err().to_string();
            assert!(error.contains(&format!("{item} differs")), "{error}");
        }
    }

    #[test]
    fn an_alias_holds_for_its_own_functions() {
        let mut check = HeaderCheck::new(HEADER);
        check.functions_with("using c_uint = unsigned;", &Table::functions());
        check.run(Path::new(".")).unwrap();
        check.functions_with("using c_uint = float;", &Table::functions());
        assert!(check.run(Path::new(".")).unwrap_err().to_string().contains("paint differs"));
    }
}
