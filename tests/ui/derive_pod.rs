use anygpu::DeviceCopy;

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
struct Padded(u8, u32);

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
struct Flag(bool);

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
struct MayBePadded<T>(u8, T);

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(pod)]
#[repr(u8)]
enum Enum {
    Only,
}

fn main() {}
