//! A realistic solver: a struct of pointers in constant memory, an in-place kernel, ping-pong
//! buffers, and a boundary kernel whose template argument is chosen at run time.

use gpu_core::{Device, DeviceCopy, GpuBackend, Launch, Ptr, Result};

use crate::support::Rig;

gpu_core::kernels!(mod solver, file = "kernels/stencil.cu");

const WIDTH: usize = 37;
const HEIGHT: usize = 22;
const CELLS: usize = WIDTH * HEIGHT;
const STEPS: usize = 25;
const SECONDS: f64 = 0.1;

#[derive(Clone, Copy, Debug, DeviceCopy)]
#[device_copy(crate = gpu_core)]
#[repr(i32)]
enum Boundary {
    Cold,
    Periodic,
}

#[derive(Clone, Copy, Debug, DeviceCopy)]
#[device_copy(crate = gpu_core)]
#[repr(C)]
struct Plate {
    width: i32,
    height: i32,
    conductivity: Ptr<f64>,
    heating: Ptr<f64>,
}

fn conductivity(cell: usize) -> f64 {
    0.05 + 0.03 * (cell % 7) as f64
}

fn heating(cell: usize) -> f64 {
    (cell % 11) as f64
}

fn solve<B: GpuBackend>(device: &Device<B>, boundary: Boundary) -> Result<Vec<f64>> {
    let (stream, edges, kernels) = (device.stream(), device.new_stream()?, solver::load(device)?);
    let conductivity = stream.upload(&(0..CELLS).map(conductivity).collect::<Vec<_>>())?;
    let heating = stream.upload(&(0..CELLS).map(heating).collect::<Vec<_>>())?;
    let plate = Plate {
        width: WIDTH as i32,
        height: HEIGHT as i32,
        conductivity: conductivity.ptr(),
        heating: heating.ptr(),
    };
    stream.write_symbol(&kernels.plate()?, &plate)?;

    let fields = [stream.zeros::<f64>(CELLS)?, stream.zeros(CELLS)?];
    let interior = Launch::over((WIDTH - 2, HEIGHT - 2)).reads(&conductivity);
    for step in 0..STEPS {
        let (now, next) = (fields[step % 2].alias(), &fields[1 - step % 2]);
        // SAFETY: every array has the plate's size, and those behind its pointers are declared.
        unsafe {
            kernels.heat(stream, Launch::over(CELLS).reads(&heating), now, now, SECONDS)?;
            kernels.set_ghosts(&edges, Launch::over(WIDTH.max(HEIGHT)), boundary, now)?;
            kernels.conduct(stream, interior, next.alias(), now)?;
        }
    }
    stream.download(&fields[STEPS % 2])
}

/// The same scheme in plain Rust, on the interior alone.
fn reference(boundary: Boundary) -> Vec<Vec<f64>> {
    let (width, height) = (WIDTH - 2, HEIGHT - 2);
    let cell = |x: usize, y: usize| (y + 1) * WIDTH + x + 1;
    let each = |value: &dyn Fn(usize, usize) -> f64| -> Vec<Vec<f64>> {
        (0..height).map(|y| (0..width).map(|x| value(x, y)).collect()).collect()
    };
    let beside = |at: usize, step: isize, len: usize| match boundary {
        Boundary::Cold => at.checked_add_signed(step).filter(|next| *next < len),
        Boundary::Periodic => (at + len).checked_add_signed(step).map(|next| next % len),
    };
    let mut field = each(&|_, _| 0.0);
    for _ in 0..STEPS {
        let warm = each(&|x, y| field[y][x] + SECONDS * heating(cell(x, y)));
        field = each(&|x, y| {
            let across = [-1, 1].map(|step| beside(x, step, width).map(|x| warm[y][x]));
            let along = [-1, 1].map(|step| beside(y, step, height).map(|y| warm[y][x]));
            let around: f64 = across.iter().chain(&along).flatten().sum();
            warm[y][x] + conductivity(cell(x, y)) * (around - 4.0 * warm[y][x])
        });
    }
    field
}

pub fn the_solver_matches_plain_rust<B: GpuBackend>(rig: &Rig<B>) -> Result<()> {
    let device = rig.device()?;
    for boundary in [Boundary::Cold, Boundary::Periodic] {
        let field = solve(&device, boundary)?;
        for (row, expected) in field.chunks(WIDTH).skip(1).zip(reference(boundary)) {
            for (found, expected) in row[1..].iter().zip(expected) {
                assert!(
                    (found - expected).abs() < 1e-11,
                    "{boundary:?}: {found} is not {expected}"
                );
            }
        }
    }
    Ok(())
}
