//! Host code's mistakes get their own errors, and its own names stay usable.

use anygpu::Result;
use anygpu::prelude::*;
use anygpu::texture::{Array, ArrayShape, Linear};

use self::helpers::*;

/// What a port wrote for itself while anygpu had no such function.
mod helpers {
    pub fn device_stream_create() -> &'static str {
        "own"
    }
}

#[test]
fn a_ports_own_helper_does_not_clash_with_the_prelude() {
    assert_eq!(device_stream_create(), "own");
}

#[test]
fn sizes_of_textures_that_no_device_holds_are_errors() -> Result<()> {
    let device = crate::rig::cpu(32)?;
    let upload = |side| {
        let shape = ArrayShape::Volume(side, side, side);
        Array::upload(device.stream(), shape, &[[0.0f32; 4]]).unwrap_err()
    };
    for (side, cause) in [(1 << 14, "and the slice 1"), (usize::MAX, "too large")] {
        assert!(upload(side).message().contains(cause), "{}", upload(side));
    }
    let refusal = Linear::<f32, _>::zeros(device.stream(), usize::MAX / 2).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::OutOfMemory);
    Ok(())
}
