//! Strict mode finds each bug on its line, and the process lives.

use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;

use gpu_core::backend::{Compiled, DevicePtr, MemcpyKind, Outcome, Priority};
use gpu_core::{ErrorKind, GpuBackend};

use crate::rig::{Rig, Shape, TAG, compile, kernels_in, line, plain};

const SOURCE: &str = include_str!("kernels/bugs.cu");

fn strict(seed: u64) -> Rig {
    static COMPILED: OnceLock<Compiled> = OnceLock::new();
    let builder = plain().strict(true).seed(seed);
    let compiled = COMPILED.get_or_init(|| {
        let kernels = [
            kernels_in(SOURCE),
            vec!["reads_fresh_shared_memory", "notes_its_turn", "interleaves"],
        ];
        compile(&builder, SOURCE, &kernels.concat(), &[]).unwrap_or_else(|log| panic!("{log}"))
    });
    Rig::new(&builder, compiled)
}

/// The first line of a kernel that ends in a comment, and the comment.
fn marked_line(kernel: &str) -> (u32, &str) {
    let body =
        (1..).zip(SOURCE.lines()).skip_while(|(_, text)| !text.contains(&format!(" {kernel}(")));
    body.into_iter().find_map(|(number, text)| Some((number, text.split_once("  // ")?.1))).unwrap()
}

#[test]
fn each_bug_is_reported_on_its_line() {
    let on_host = [0i32];
    for (seed, name) in (0..).zip(kernels_in(SOURCE)) {
        let rig = strict(seed);
        let (data, mut other) = (rig.upload(&[0i32; 256]), rig.upload(&[0i32; 256]));
        match name {
            // SAFETY: strict mode stops the kernel that would use it.
            "freed_memory" => unsafe { rig.host.free(other) }.unwrap(),
            "host_memory" => other = on_host.as_ptr().into(),
            "null_pointer" => other = DevicePtr::NULL,
            _ => {}
        }
        let shape = Shape { shared_bytes: 256, ..line(4, 64) };
        let fault = rig.run(name, shape, &[data.address(), other.address()]).expect_err(name);
        let (detail, (line, words)) = (fault.detail().unwrap(), marked_line(name));
        assert!(fault.is_fatal() && fault.kind() == ErrorKind::KernelFault);
        assert!(fault.message().contains(words), "{name}: {fault}");
        assert_eq!(detail.source, Some(("test.cu".to_owned(), line)), "{name}: {fault}");
        assert_eq!(detail.launch, Some((rig.stream, TAG)));
        if name == "one_byte_past_the_end" {
            assert_eq!(
                (detail.allocation, detail.thread),
                (Some(data), Some(([3, 0, 0], [63, 0, 0])))
            );
        }
    }
}

#[test]
fn fresh_and_shared_memory_are_poisoned() {
    let rig = strict(0);
    let fresh = rig.host.malloc_managed(1024).unwrap();
    assert!(rig.download::<f32>(fresh, 256).iter().all(|value| value.is_nan()));
    let data = rig.upload(&[0i32; 256]);
    rig.run("reads_fresh_shared_memory", line(4, 64), &[data.address(), 0]).unwrap();
    assert_eq!(rig.download::<i32>(data, 256), [-1; 256]);
}

#[test]
fn a_choice_of_arrays_takes_an_index_that_divides() {
    let rig = strict(0);
    let (data, halves) = (rig.upload(&[0i32; 8]), rig.upload(&[1i32, 2, 3, 4, 10, 20, 30, 40]));
    rig.run("interleaves", line(1, 1), &[data.address(), halves.address()]).unwrap();
    assert_eq!(rig.download::<i32>(data, 8), [-3, -10, -8, -40, -9, -30, -16, -80]);
}

#[test]
fn the_seed_decides_the_order_of_threads() {
    let turns = |seed| {
        let rig = strict(seed);
        let (data, counter) = (rig.upload(&[0i32; 64]), rig.upload(&[0i32]));
        rig.run("notes_its_turn", line(1, 64), &[data.address(), counter.address()]).unwrap();
        rig.download::<i32>(data, 64)
    };
    assert_eq!(turns(1), turns(1));
    assert_ne!(turns(1), turns(2));
}

#[test]
fn bad_copies_and_frees_leave_the_device_usable() {
    let host = plain().strict(true).open(0).unwrap();
    let (memory, freed) = (host.malloc(64).unwrap(), host.malloc(64).unwrap());
    let mut bytes = [0u8; 128];
    let local = DevicePtr::from(bytes.as_mut_ptr());
    let refused = |outcome: Outcome<()>, words: &str, allocation: Option<DevicePtr>| {
        let status = outcome.expect_err(words);
        assert!(!status.is_fatal() && status.kind() == ErrorKind::KernelFault);
        assert!(status.message().contains(words), "{status}");
        assert_eq!(status.detail().unwrap().allocation, allocation);
    };
    let (up, down) = (MemcpyKind::HostToDevice, MemcpyKind::DeviceToHost);
    // SAFETY: strict mode refuses each call that would be unsound.
    unsafe {
        host.free(freed).unwrap();
        refused(host.free(freed), "double free", Some(freed));
        refused(host.free(local), "not an allocation", None);
        refused(host.memcpy(memory, local, 65, up), "out of range", Some(memory));
        refused(host.memcpy(memory, local, 64, down), "wrong direction", Some(memory));
        refused(host.memcpy(local, freed, 64, down), "freed memory", Some(freed));
        refused(host.memset(memory.byte_add(64), 0, 1), "out of range", Some(memory));
        refused(host.memset(local, 0, 1), "plain host memory", None);
        host.memcpy(local, memory, 64, down).unwrap();
    }
}

/// Past its budget, strict mode gives freed memory back, though not while a kernel outlives a fault.
#[test]
fn a_kernels_own_free_spares_the_kernels_that_run_on() {
    let source = r#"
extern "C" long read(int, void*, size_t), write(int, const void*, size_t);
__global__ void trap() { __trap(); }
__global__ void free_late(size_t socket, void* large, void* small) {
    char signal = 0;
    write(socket, &signal, 1), read(socket, &signal, 1);
    free(large), free(small), write(socket, &signal, 1);
}"#;
    let builder = plain().strict(true);
    let rig = Rig::new(&builder, &compile(&builder, source, &kernels_in(source), &[]).unwrap());
    let [large, small] = [257 << 20, 1].map(|bytes| rig.host.malloc(bytes).unwrap());
    let (mut ours, its) = UnixStream::pair().unwrap();
    let arguments = [its.as_raw_fd() as usize, large.address(), small.address()];
    let other = rig.host.stream_create(Priority::Normal).unwrap();
    rig.launch_on(other, "free_late", line(1, 1), &arguments).unwrap();
    ours.read_exact(&mut [0]).unwrap();
    rig.run("trap", line(1, 1), &[]).unwrap_err();
    ours.write_all(&[0]).and_then(|()| ours.read_exact(&mut [0])).unwrap();
    // SAFETY: the back end refuses it.
    assert!(unsafe { rig.host.free(large) }.unwrap_err().message().contains("freed before"));
}
