use anygpu::DeviceCopy;

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(pod)]
#[repr(C, r#align(16))]
struct RawHint<T>(T);

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
#[r#repr(align(16))]
struct RawAttribute<T>(T);

#[derive(Clone, Copy, DeviceCopy)]
#[repr(i32, align(8))]
enum Aligned {
    Only,
}

// The two fields are spelt alike, and differ in type.
#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
struct SpeltAlike<const N: usize>(
    <() as ByParity<{ line!() % 2 }>>::Integer,
    <() as ByParity<{ line!() % 2 }>>::Integer,
);

trait ByParity<const PARITY: u32> {
    type Integer;
}

impl ByParity<0> for () {
    type Integer = u8;
}

impl ByParity<1> for () {
    type Integer = u32;
}

fn main() {}
