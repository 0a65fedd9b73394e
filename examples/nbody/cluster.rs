//! The bodies on the device, and what is done to them.

use anygpu::Result;
use anygpu::algo::{self, Code, Operator, Order};
use anygpu::prelude::*;
use anygpu::vector::{Double3, Double4};

anygpu::kernels!(mod kernels, file = "examples/nbody/nbody.cu");

const HELPERS: &str = include_str!("bodies.h");
/// As `tile` in `nbody.cu`.
const TILE: usize = 128;
/// Few enough that a multiprocessor holds many blocks, and enough that the inner loop spills nothing.
const MOST_REGISTERS: u32 = 64;
const MORTON_BITS: u32 = 63;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
pub struct Body {
    pub mass: f64,
    pub position: Double3,
    pub velocity: Double3,
    /// Its place in the input.
    pub id: u64,
}

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
struct Bounds {
    low: Double3,
    high: Double3,
}

pub struct Cluster<B: GpuBackend> {
    stream: Stream<B>,
    kernels: kernels::Kernels<B>,
    softening: f64,
    bodies: Buffer<Body, B>,
    /// The acceleration and the potential at each body.
    fields: Buffer<Double4, B>,
}

impl<B: GpuBackend> Cluster<B> {
    pub fn new(device: &Device<B>, bodies: &[Body], softening: f64) -> Result<Self> {
        let kernels =
            kernels::load_with(device, CompileOptions::new().max_registers(MOST_REGISTERS))?;
        kernels.gravity_kernel()?.set_cache_preference(CachePreference::Shared)?;
        let stream = device.stream().clone();
        let (bodies, fields) = (stream.upload(bodies)?, stream.zeros(0)?);
        let mut cluster = Self { stream, kernels, softening, bodies, fields };
        cluster.sort()?;
        Ok(cluster)
    }

    pub fn count(&self) -> usize {
        self.bodies.len()
    }

    /// The bodies in the order that the device holds them.
    pub fn bodies(&self) -> Result<Vec<Body>> {
        self.stream.download(&self.bodies)
    }

    fn find_fields(&mut self) -> Result<()> {
        if self.fields.len() != self.count() {
            self.fields = self.stream.zeros(self.count())?;
        }
        let launch = Launch::new(self.count().div_ceil(TILE) as u32, TILE as u32);
        // SAFETY: there is a field for each body, and a block is as large as the kernel's tile.
        unsafe {
            self.kernels.gravity(
                &self.stream,
                launch,
                &self.bodies,
                &mut self.fields,
                self.softening,
            )
        }
    }

    fn leap(&mut self, kick: f64, drift: f64) -> Result<()> {
        let launch = Launch::over(self.count());
        // SAFETY: each thread changes its own body.
        unsafe {
            self.kernels.leap(&self.stream, launch, &mut self.bodies, &self.fields, kick, drift)
        }
    }

    /// One step of the leapfrog method: kick, drift, kick.
    pub fn step(&mut self, time: f64) -> Result<()> {
        self.leap(time / 2.0, time)?;
        self.find_fields()?;
        self.leap(time / 2.0, 0.0)
    }

    /// Kinetic plus potential energy.
    pub fn energy(&self) -> Result<f64> {
        // Each pair's potential energy appears in the fields of both bodies.
        let share = Code::new("bodies[i].mass * (squared(bodies[i].velocity) + fields[i].w) / 2")
            .header(HELPERS)
            .reads("bodies", &self.bodies)
            .reads("fields", &self.fields);
        // SAFETY: there is a field for each body.
        unsafe { algo::map_reduce(&self.stream, self.count(), &share, &Operator::sum()) }
    }

    /// Puts the bodies in Morton order, so that neighbours in space are neighbours in memory.
    pub fn sort(&mut self) -> Result<()> {
        let (stream, count) = (&self.stream, self.count());
        let nowhere =
            Bounds { low: [f64::INFINITY; 3].into(), high: [f64::NEG_INFINITY; 3].into() };
        let merge = Operator::new(nowhere, "merged(a, b)").header(HELPERS);
        let point = Code::new("Bounds{bodies[i].position, bodies[i].position}")
            .header(HELPERS)
            .reads("bodies", &self.bodies);
        let (mut bounds, mut keys) = (stream.zeros(1)?, stream.zeros::<u64>(count)?);
        // SAFETY: each line reads its own body, and the second one the box too.
        unsafe {
            algo::map_reduce_into(stream, &mut bounds, count, &point, &merge)?;
            let key = Code::new("morton_key(bodies[i].position, bounds[0])")
                .header(HELPERS)
                .reads("bodies", &self.bodies)
                .reads("bounds", &bounds);
            algo::map(stream, &mut keys, count, &key)?;
        }
        drop(point);

        let (mut order, mut sorted) = (stream.zeros::<u64>(count)?, stream.zeros(count)?);
        algo::iota(stream, &mut order, 0)?;
        algo::sort_by_key_with(
            stream,
            &mut keys,
            &mut order,
            &Order::ascending().bits(0..MORTON_BITS),
        )?;
        algo::gather(stream, &mut sorted, &self.bodies, &order)?;
        self.bodies = sorted;
        self.find_fields()
    }

    /// Removes the unbound bodies that are past `radius`, and returns the energy that went with them.
    pub fn remove_escapers(&mut self, radius: f64) -> Result<f64> {
        let stays = Code::new("!escapes(x, fields[i], radius)")
            .header(HELPERS)
            .reads("fields", &self.fields)
            .value("radius", radius);
        let mut kept = self.stream.zeros(self.count())?;
        // SAFETY: there is a field for each body.
        let count = unsafe { algo::select_if(&self.stream, &mut kept, &self.bodies, &stays)? };
        drop(stays);
        if count == self.count() {
            return Ok(0.0);
        }
        let before = self.energy()?;
        self.bodies = self.stream.zeros(count)?;
        self.stream.copy(&mut self.bodies, &kept.slice(..count)?)?;
        self.find_fields()?;
        Ok(before - self.energy()?)
    }
}
