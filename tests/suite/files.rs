//! Modules from files that are found at run time.

use anygpu::ErrorKind::Io;
use anygpu::prelude::*;

use crate::errors::assert_error;
use crate::process::in_child;

pub fn source_files_are_found_from_a_folder_with_their_includes<B: GpuBackend>() {
    in_child(&[], || {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
        write("value.h", "constexpr int value = 42;\n");
        write(
            "answer.cu",
            "#include \"value.h\"\n__global__ void answer(int* out) { *out = value; }\n",
        );

        let (device, options) = (Device::<B>::open(0).unwrap(), CompileOptions::new());
        let module =
            Module::compile_file(&device, Some(folder.path()), "answer.cu", &options).unwrap();
        let (stream, answer) = (device.stream(), module.kernel("answer").unwrap());
        let mut out = stream.zeros::<i32>(1).unwrap();
        // SAFETY: the kernel writes one item.
        unsafe { answer.launch(stream, Launch::new(1, 1), (&mut out,)).unwrap() };
        assert_eq!(stream.download(&out).unwrap(), [42]);

        let beside_program = std::env::current_exe().unwrap().with_file_name("answer.cu");
        let tried = beside_program.to_str().unwrap();
        assert_error(Module::compile_file(&device, None, "answer.cu", &options), Io, tried);
        Ok(())
    });
}
