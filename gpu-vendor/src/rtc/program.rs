//! One compilation, from source text to a binary and the names in it.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{panic, ptr, thread};

use gpu_core::ErrorKind;
use gpu_core::backend::{CompileRequest, Compiled, Outcome, Status};

use super::{Dialect, flags, headers};
use crate::table::{Code, owned_text};

/// A compiler's handle of one translation unit.
pub type ProgramHandle = *mut c_void;

/// The file name in diagnostics about text that no `#line` directive covers.
const PROGRAM_NAME: &CStr = c"anygpu.cu";

/// The compilers recurse as deep as the source nests, and do not check their stack. A sum of 8,000
/// terms takes hipRTC past the 2 MiB of a Rust thread. Only the pages that are touched take memory.
const STACK_BYTES: usize = 256 << 20;

crate::function_table! {
    /// The functions of a run-time compiler.
    pub struct RtcCalls named by RtcNames {
        fn error_name(code: Code) -> *const c_char;
        fn create(
            program: *mut ProgramHandle,
            text: *const c_char,
            name: *const c_char,
            header_count: c_int,
            header_texts: *const *const c_char,
            header_names: *const *const c_char,
        ) -> Code;
        fn destroy(program: *mut ProgramHandle) -> Code;
        fn add_name(program: ProgramHandle, expression: *const c_char) -> Code;
        fn compile(program: ProgramHandle, count: c_int, options: *const *const c_char) -> Code;
        fn lowered_name(
            program: ProgramHandle,
            expression: *const c_char,
            name: *mut *const c_char,
        ) -> Code;
        fn log_size(program: ProgramHandle, bytes: *mut usize) -> Code;
        fn log(program: ProgramHandle, log: *mut c_char) -> Code;
        fn binary_size(program: ProgramHandle, bytes: *mut usize) -> Code;
        fn binary(program: ProgramHandle, binary: *mut c_char) -> Code;
    }
}

impl RtcCalls {
    /// Compiles a request with these command-line options, and then the user's flags.
    /// The result has no `usage` yet.
    ///
    /// # Errors
    /// `Compile` with the diagnostics, or `InvalidArgument` for text that C cannot carry, and for
    /// a user's flag that could load code, write a file or end the process.
    pub fn run(
        &self,
        request: &CompileRequest<'_>,
        dialect: &Dialect,
        mut options: Vec<String>,
    ) -> Outcome<Compiled> {
        let operands = flags::ALLOWED.check(request.options.flags_for(dialect.backend))?;
        options.extend(request.options.flags_for(dialect.backend).map(str::to_owned));
        let headers = headers::built_in(&options, dialect.finds_header(&operands));
        let run = || {
            dialect.with_inputs(request.text, operands, &headers, |more, needed| {
                self.run_here(request, &[options, more].concat(), needed)
            })
        };
        let compiler = thread::Builder::new().name("anygpu-compile".into()).stack_size(STACK_BYTES);
        thread::scope(|scope| match compiler.spawn_scoped(scope, run) {
            Ok(running) => running.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(cause) => {
                let message = format!("cannot start a thread for the compiler: {cause}");
                Err(Status::new(ErrorKind::OutOfMemory, message))
            }
        })
    }

    fn run_here(
        &self,
        request: &CompileRequest<'_>,
        options: &[String],
        headers: &[(&str, &str)],
    ) -> Outcome<Compiled> {
        let expressions =
            request.kernels.iter().chain(request.symbols).map(|name| address_of(name));
        let expressions = expressions.collect::<Outcome<Vec<_>>>()?;
        let program = Program::new(self, request.text, headers)?;
        for (index, expression) in expressions.iter().enumerate() {
            // hipRTC writes a definition for each, and two of the same name clash.
            if !expressions[..index].contains(expression) {
                program.add_name(expression)?;
            }
        }

        let mut compiled = Compiled::default();
        compiled.log = program.compile(options)?;
        compiled.binary = program.read(Self::binary_size, Self::binary)?;
        if compiled.binary.is_empty() {
            let message = format!("the compiler made no binary with {}", options.join(" "));
            return Err(Status::new(ErrorKind::Compile, message));
        }
        let names = expressions.iter().map(|expression| program.lowered_name(expression));
        compiled.kernels = names.collect::<Outcome<_>>()?;
        compiled.symbols = compiled.kernels.split_off(request.kernels.len());
        Ok(compiled)
    }

    fn check(&self, code: Code, message: impl FnOnce() -> String) -> Outcome<()> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: the call takes any number, and returns static text.
        let name = unsafe { owned_text(self.error_name(code)) };
        Err(Status::new(ErrorKind::Compile, message()).with_vendor_code(name, code))
    }
}

/// A live translation unit.
struct Program<'a> {
    calls: &'a RtcCalls,
    handle: ProgramHandle,
}

impl<'a> Program<'a> {
    fn new(calls: &'a RtcCalls, text: &str, headers: &[(&str, &str)]) -> Outcome<Self> {
        let text = c_text("the source", text)?;
        let names = TextList::new("a header", headers.iter().map(|header| header.0))?;
        let texts = TextList::new("a header", headers.iter().map(|header| header.1))?;
        let mut handle = ptr::null_mut();
        // SAFETY: every text ends in a NUL and is copied, and the lists are equally long.
        let code = unsafe {
            calls.create(
                &mut handle,
                text.as_ptr(),
                PROGRAM_NAME.as_ptr(),
                names.count(),
                texts.pointers.as_ptr(),
                names.pointers.as_ptr(),
            )
        };
        calls.check(code, || "the compiler did not take the source".to_owned())?;
        Ok(Self { calls, handle })
    }

    fn add_name(&self, expression: &CStr) -> Outcome<()> {
        // SAFETY: the program is live.
        let code = unsafe { self.calls.add_name(self.handle, expression.as_ptr()) };
        self.calls.check(code, || format!("the compiler did not take the name {expression:?}"))
    }

    /// Compiles, and returns the log.
    fn compile(&self, options: &[String]) -> Outcome<String> {
        let list = TextList::new("an option", options.iter().map(String::as_str))?;
        // SAFETY: the program is live, and the list has that many texts.
        let code = unsafe { self.calls.compile(self.handle, list.count(), list.pointers.as_ptr()) };
        let log = self.read(RtcCalls::log_size, RtcCalls::log).unwrap_or_default();
        let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
        self.calls.check(code, || match log.as_str() {
            "" => format!("the compiler failed in silence with {}", options.join(" ")),
            log => log.to_owned(),
        })?;
        Ok(log)
    }

    fn lowered_name(&self, expression: &CStr) -> Outcome<String> {
        let mut name = ptr::null();
        // SAFETY: the program is live, and the call writes one pointer.
        let code = unsafe { self.calls.lowered_name(self.handle, expression.as_ptr(), &mut name) };
        self.calls.check(code, || format!("{expression:?} is no kernel or device variable"))?;
        // SAFETY: the name lives as long as the program.
        Ok(unsafe { owned_text(name) })
    }

    /// Reads an output, given the call for its size and the one for its bytes.
    fn read(
        &self,
        size: unsafe fn(&RtcCalls, ProgramHandle, *mut usize) -> Code,
        get: unsafe fn(&RtcCalls, ProgramHandle, *mut c_char) -> Code,
    ) -> Outcome<Vec<u8>> {
        let failed = || "the compiler's output cannot be read".to_owned();
        let mut length = 0;
        // SAFETY: the program is live, and the call writes one number.
        self.calls.check(unsafe { size(self.calls, self.handle, &mut length) }, failed)?;
        // The compilers disagree on whether a log's size counts its NUL.
        let mut bytes = vec![0_u8; length + 1];
        if length > 0 {
            // SAFETY: the buffer is as long as the compiler asked.
            let code = unsafe { get(self.calls, self.handle, bytes.as_mut_ptr().cast()) };
            self.calls.check(code, failed)?;
        }
        bytes.truncate(length);
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is live, and never used again.
        unsafe { self.calls.destroy(&mut self.handle) };
    }
}

/// An array of C strings.
struct TextList {
    pointers: Vec<*const c_char>,
    _texts: Vec<CString>,
}

impl TextList {
    fn new<'a>(what: &str, texts: impl Iterator<Item = &'a str>) -> Outcome<Self> {
        let texts = texts.map(|text| c_text(what, text)).collect::<Outcome<Vec<_>>>()?;
        Ok(Self { pointers: texts.iter().map(|text| text.as_ptr()).collect(), _texts: texts })
    }

    fn count(&self) -> c_int {
        c_int::try_from(self.pointers.len()).unwrap_or(c_int::MAX)
    }
}

fn c_text(what: &str, text: &str) -> Outcome<CString> {
    CString::new(text)
        .map_err(|_| Status::new(ErrorKind::InvalidArgument, format!("{what} holds a NUL")))
}

/// The name expression for a kernel or variable. The compilers paste it into source text, in
/// quotes too, so it may hold nothing that would end either.
fn address_of(name: &str) -> Outcome<CString> {
    let breaks_out = |letter: char| letter.is_control() || "\"\\;{}#".contains(letter);
    if name.trim().is_empty() || name.contains(breaks_out) {
        return Err(Status::new(ErrorKind::InvalidArgument, format!("{name:?} is not a C++ name")));
    }
    c_text("a name", &format!("&{name}"))
}
