use anygpu::{Device, GpuBackend, Launch};

anygpu::kernels!(mod idle, source = "__global__ void wait() {}");

fn launch<B: GpuBackend>(device: &Device<B>) -> anygpu::Result<()> {
    idle::load(device)?.wait(device.stream(), Launch::over(1))
}

fn main() {}
