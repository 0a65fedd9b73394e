//! Which of a user's flags reach the compiler. Compiling is a safe call, and other flags could run
//! a program, load a plugin or write a file.

use gpu_core::ErrorKind;
use gpu_core::backend::{Outcome, Status};

/// These take a macro or a path, in the same word or in the next.
const PREPROCESSOR: [&str; 8] =
    ["-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"];

/// How the flags start that may have `=` and a value. The others could name a file that way.
const WITH_VALUES: [&str; 11] = [
    "-std",
    "-W",
    "-m",
    "--param",
    "-fconstexpr-",
    "-fdiagnostics-color",
    "-ferror-limit",
    "-fexcess-precision",
    "-ffp-",
    "-fmax-errors",
    "-ftemplate-",
];

/// How the flags start that may have none.
const SWITCHES: [&str; 7] = ["-O", "-W", "-f", "-m", "-pedantic", "-gdwarf", "-ggdb"];

/// Flags that look like switches, but write files or pass on the next word.
const IMPOSTORS: [&str; 5] = ["-fdump", "-fmodule", "-mllvm", "-mmlir", "-module"];

/// Refuses the first flag that does more than choose headers, macros, warnings or code.
pub(super) fn check<'a>(mut flags: impl Iterator<Item = &'a str>) -> Outcome<()> {
    while let Some(flag) = flags.next() {
        let is_taken = match PREPROCESSOR.iter().find_map(|start| flag.strip_prefix(start)) {
            Some("") => flags.next().is_some_and(is_operand),
            Some(joined) => is_operand(joined),
            None => only_tunes(flag),
        };
        if !is_taken {
            let message = format!(
                "the flag {flag:?} is refused: a module's flags may only choose headers, macros, \
                 warnings and code generation. Put any other in CXX, after the compiler's name"
            );
            return Err(Status::new(ErrorKind::InvalidArgument, message));
        }
    }
    Ok(())
}

/// A compiler reads more flags from `@file`, even where it expects a path or a macro.
fn is_operand(word: &str) -> bool {
    !word.starts_with(['-', '@'])
}

fn only_tunes(flag: &str) -> bool {
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| flag.starts_with(start));
    // With no comma, nothing is passed on to the assembler or the preprocessor.
    let is_plain = flag.chars().all(|letter| letter.is_alphanumeric() || "-+_.=".contains(letter));
    let is_known = match flag {
        "-w" | "-g" | "-g0" | "-g1" | "-g2" | "-g3" => true,
        _ if flag.contains('=') => starts_with_any(&WITH_VALUES),
        _ => starts_with_any(&SWITCHES),
    };
    is_plain && is_known && !starts_with_any(&IMPOSTORS)
}

#[cfg(test)]
mod tests {
    use super::check;

    #[test]
    fn ordinary_flags_are_taken() {
        let flags = "-I. -I /usr/include -include a.h -DPAIR(a,b)=a/b -O3 -g -w -Wall -std=c++20 \
                     -Werror=shadow -march=armv8.2-a+sve -ffast-math -ffp-contract=fast \
                     --param=max-unroll-times=4";
        check(flags.split(' ')).unwrap();
    }

    #[test]
    fn a_flag_that_could_run_or_write_anything_is_refused() {
        let cases = "-wrapper|-fplugin=a|-fpass-plugin=a|-Ba|-specs=a|-Xclang|-mllvm|-oa|-MFa|-MD|\
                     -save-temps|-Wp,-MD,a|-Wa,-al=a|-fdump-tree-all|-fopt-info=a|-fmodules|\
                     -gcc-toolchain|@a|-I@a|-D @a|-D|-include-pch -D -fplugin=a|other.cpp|";
        for flags in cases.split('|') {
            assert!(check(flags.split(' ')).is_err(), "{flags}");
        }
    }
}
