//! PTX and cubins that were built outside anygpu.

use anygpu::ErrorKind::InvalidArgument;
use anygpu::backend::CompileRequest;
use anygpu::prelude::*;

use crate::errors::assert_error;
use crate::process::in_child;

const ITEMS: u32 = 48;
const REGISTER_CAP: u32 = 32;

/// Reverses `ITEMS` items. Volatile accesses keep their order, so all are in registers at once.
fn hungry_ptx() -> String {
    let load = |item| format!("ld.volatile.global.u32 %r{item}, [%rd1+{}];\n", 4 * item);
    let store =
        |item| format!("st.volatile.global.u32 [%rd1+{}], %r{};\n", 4 * item, ITEMS - 1 - item);
    let body: String = (0..ITEMS).map(load).chain((0..ITEMS).map(store)).collect();
    format!(
        ".version 7.0\n.target sm_75\n.address_size 64\n\
         .visible .entry reverse(.param .u64 items) {{\n\
         .reg .b32 %r<{ITEMS}>;\n.reg .b64 %rd<2>;\n\
         ld.param.u64 %rd0, [items];\ncvta.to.global.u64 %rd1, %rd0;\n{body}ret;\n}}\n"
    )
}

/// Runs the module's kernel `reverse`, and gives its registers.
fn reverse<B: GpuBackend>(device: &Device<B>, module: &Module<B>) -> u32 {
    let (stream, kernel, one) =
        (device.stream(), module.kernel("reverse").unwrap(), Launch::new(1, 1));
    let mut items = stream.upload(&Vec::from_iter(0..ITEMS)).unwrap();
    // SAFETY: the kernel touches `ITEMS` items.
    unsafe {
        assert_error(kernel.launch(stream, one, (1u32,)), InvalidArgument, "argument 1");
        kernel.launch(stream, one, (&mut items,)).unwrap();
    }
    assert_eq!(stream.download(&items).unwrap(), Vec::from_iter((0..ITEMS).rev()));
    assert_error(module.kernel("absent"), InvalidArgument, "it has `reverse`");
    kernel.attributes().registers
}

pub fn ptx_runs_within_a_register_cap<B: GpuBackend>() {
    in_child(&[], || {
        let device = Device::<B>::open(0).unwrap();
        let registers = |options| {
            // SAFETY: it is well-formed PTX.
            let module = unsafe { Module::from_binary(&device, hungry_ptx().as_bytes(), &options) };
            reverse(&device, &module.unwrap())
        };
        assert!(registers(CompileOptions::new()) > REGISTER_CAP);
        assert!(registers(CompileOptions::new().max_registers(REGISTER_CAP)) <= REGISTER_CAP);
        Ok(())
    });
}

pub fn a_cubin_runs_from_a_file<B: GpuBackend>() {
    in_child(&[], || {
        let source = format!(
            "extern \"C\" __global__ void reverse(unsigned* items) {{
             for (int i = 0; i < {ITEMS}; ++i) items[i] = {ITEMS} - 1 - items[i];
         }}"
        );
        let (device, options) = (Device::<B>::open(0).unwrap(), CompileOptions::new());
        let request = CompileRequest::new(&source, &device.info().architecture, &options);
        let cubin = device.backend().compiler().compile(&request).unwrap().binary;
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("reverse.cubin"), cubin).unwrap();
        // SAFETY: the compiler has just written it.
        let module = unsafe {
            Module::from_binary_file(&device, Some(folder.path()), "reverse.cubin", &options)
        };
        reverse(&device, &module.unwrap());
        Ok(())
    });
}
