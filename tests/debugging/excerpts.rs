//! The text of a fault's line is the right one, or is left out.

use anygpu::prelude::*;
use anygpu::{Error, Result};

/// The fault of the last of `sources`, each of which has a kernel `k`. The modules are gone by then.
fn fault_of(sources: &[&str]) -> Result<Error> {
    let device = Device::new(Host::builder().open(0)?)?;
    let modules = sources.iter().map(|source| Module::compile(&device, *source));
    let kernel = modules.collect::<Result<Vec<_>>>()?.pop().unwrap().kernel("k")?;
    // SAFETY: the kernel only fails its check.
    let launched = unsafe { kernel.launch(device.stream(), Launch::new(1, 1), ()) };
    drop(kernel);
    Ok(launched.and_then(|()| device.synchronize()).unwrap_err())
}

#[test]
fn the_line_comes_from_the_text_that_was_compiled() -> Result<()> {
    let failing = "__global__ void k() {\n\tGPU_ASSERT(1 > 2); // \x1b[2J\n}";
    let shown = "\n   --> <source>:2\n    |\n  2 | GPU_ASSERT(1 > 2); //  [2J\n    | ^^^^^^^^^^^^^";
    let error = fault_of(&[failing])?;
    assert!(error.to_string().contains(shown), "{error}");
    assert_eq!(error.message(), "assertion `1 > 2` failed");

    let namesake = "__global__ void k() {\nreturn;\n}";
    assert!(!fault_of(&[namesake, failing])?.to_string().contains("-->"));
    Ok(())
}

#[test]
fn a_rust_kernel_is_quoted_from_its_file() -> Result<()> {
    let device = Device::new(Host::builder().open(0)?)?;
    let mut x = device.stream().zeros::<u32>(1)?;
    let divide = kernel!(|x: &mut u32| {
        *x = 7 / *x;
    });
    let error = device.stream().for_each(&mut x, divide).and_then(|()| device.synchronize());
    assert!(error.unwrap_err().to_string().contains(&format!("{} | *x = 7 / *x;\n", line!() - 3)));
    Ok(())
}
