use anygpu::DeviceCopy;

#[derive(Clone, Copy, DeviceCopy)]
struct NoRepr(u8, u32);

#[derive(Clone, Copy, DeviceCopy)]
enum NoInteger {
    Only,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(u8)]
enum WithFields {
    Some(u8),
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
union Union {
    bits: u32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Borrows<'a>(&'a f32);

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(name = "Pair")]
#[repr(C)]
struct Named<T>(T, T);

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(name = "int; int")]
#[repr(C)]
struct BadName(u8);

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(plain)]
#[repr(C)]
struct BadOption(u8);

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct HostPointer(&'static f32);

fn main() {}
