//! Allocation, limits, copies and fills.

use gpu_core::backend::{DevicePtr, MemcpyKind, MemoryType, Priority};
use gpu_core::{ErrorKind, GpuBackend};

use crate::rig::plain;

#[test]
fn the_limit_counts_live_device_memory() {
    let host = plain().memory_limit(1000).open(0).unwrap();
    let first = host.malloc(600).unwrap();
    host.malloc_host(5000).unwrap();
    let info = host.memory_info().unwrap();
    assert_eq!((info.free, info.total), (400, 1000));
    assert_eq!(host.malloc_managed(401).unwrap_err().kind(), ErrorKind::OutOfMemory);
    // SAFETY: nothing uses it.
    unsafe { host.free(first) }.unwrap();
    host.malloc(1000).unwrap();
}

#[test]
fn more_than_the_machine_has_is_out_of_memory() {
    let host = plain().open(0).unwrap();
    for bytes in [host.info().unwrap().total_memory + 1, 1 << 50, usize::MAX] {
        assert_eq!(host.malloc(bytes).unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(host.malloc_host(bytes).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
}

#[test]
fn every_address_has_a_type_and_only_an_own_start_is_freed() {
    let (host, other) = (plain().open(0).unwrap(), plain().open(0).unwrap());
    for (memory, kind) in [
        (host.malloc(100), MemoryType::Device),
        (host.malloc_host(100), MemoryType::Host),
        (host.malloc_managed(100), MemoryType::Managed),
    ] {
        let memory = memory.unwrap();
        assert_eq!(memory.address() % 256, 0);
        assert_eq!(other.memory_type(memory.byte_add(99)).unwrap(), kind);
        assert_eq!(host.memory_type(memory.byte_add(100)).unwrap(), MemoryType::Unregistered);
        // SAFETY: the back end refuses both.
        for refusal in unsafe { [other.free(memory), host.free(memory.byte_add(1))] } {
            assert_eq!(refusal.unwrap_err().kind(), ErrorKind::InvalidArgument);
        }
    }
    assert_eq!(host.memory_type(DevicePtr::NULL).unwrap(), MemoryType::Unregistered);
}

#[test]
fn fills_and_copies_of_many_pieces_are_exact() {
    const WORDS: usize = (3 << 18) + 5;
    let host = plain().open(0).unwrap();
    let stream = host.stream_create(Priority::Normal).unwrap();
    let memory = host.malloc(4 * WORDS).unwrap();
    let mut words = vec![0u32; WORDS];
    // SAFETY: every range lies in `memory` or in `words`, which outlive the wait.
    unsafe {
        host.memset(memory, 0x11, 4 * WORDS).unwrap();
        host.memset32_async(memory.byte_add(4), 0x0102_0304, WORDS - 2, stream).unwrap();
        let down = MemcpyKind::DeviceToHost;
        host.memcpy_async(words.as_mut_ptr().into(), memory, 4 * WORDS, down, stream).unwrap();
    }
    host.sync().unwrap();
    assert_eq!([words[0], words[WORDS - 1]], [0x1111_1111; 2]);
    assert!(words[1..WORDS - 1].iter().all(|&word| word == 0x0102_0304));
}
