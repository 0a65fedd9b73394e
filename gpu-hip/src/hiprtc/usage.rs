//! Each kernel's resources, read from the MessagePack note of a code object.

use gpu_core::backend::KernelUsage;
use rmpv::Value;

/// The key of the note's list of kernels, as MessagePack writes it.
const KERNELS_KEY: &[u8] = b"\xaeamdhsa.kernels";
const REGISTER_BYTES: u64 = 4;

/// The resources of each of `kernels`, if the binary describes them all.
pub fn read(binary: &[u8], kernels: &[String]) -> Option<Vec<KernelUsage>> {
    let key = binary.windows(KERNELS_KEY.len()).position(|bytes| bytes == KERNELS_KEY)?;
    let list = rmpv::decode::read_value(&mut &binary[key + KERNELS_KEY.len()..]).ok()?;
    let described = list.as_array()?;
    let find = |name: &str| described.iter().find(|kernel| kernel[".name"].as_str() == Some(name));
    kernels.iter().map(|name| find(name).map(usage)).collect()
}

fn usage(kernel: &Value) -> KernelUsage {
    let number = |key: &str| kernel[key].as_u64();
    let mut usage = KernelUsage::default();
    usage.registers = number(".vgpr_count").map(|count| count as u32);
    usage.shared_bytes = number(".group_segment_fixed_size").map(|bytes| bytes as usize);
    usage.spill_bytes = number(".vgpr_spill_count").map(|count| (count * REGISTER_BYTES) as usize);
    usage
}
