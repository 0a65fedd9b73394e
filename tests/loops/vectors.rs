//! The vectors and matrices of `glam` give the host's bits.
#![allow(clippy::op_ref, clippy::needless_borrow)]

use anygpu::Result;
use anygpu::loops::Sum;
use anygpu::prelude::*;
use glam::{DMat2, DMat3, DVec2, DVec3, Mat2, Mat3, Vec2, Vec3};

use crate::rig::{awkward_floats, is_same_float};

macro_rules! case {
    ($case:ident, $real:ident, $vec2:ident, $vec3:ident, $mat2:ident, $mat3:ident, $to2:ident, $to3:ident) => {
        pub fn $case<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
            #[device]
            fn numbers(a: $vec3, b: $vec3, m: $mat3, n: $mat2) -> [$real; 14] {
                let flags = [a == b, a.is_nan(), a.is_finite(), a.try_normalize().is_some()];
                [
                    a.dot(b),
                    a.length(),
                    a.length_squared(),
                    a.length_recip(),
                    a.distance(b),
                    a.distance_squared(b),
                    a.min_element(),
                    a.max_element(),
                    a.element_sum(),
                    a.element_product(),
                    a.truncate().perp_dot(b.truncate()),
                    m.determinant(),
                    n.determinant(),
                    flags.iter().fold(0u8, |code, &flag| 2 * code + u8::from(flag)) as $real,
                ]
            }

            #[device]
            fn vectors(a: $vec3, b: $vec3, m: $mat3, n: $mat2) -> [$vec3; 33] {
                let (x, mut updated) = (b.z, a);
                updated += b;
                updated *= x;
                updated /= &b;
                updated.y -= 1.0;
                let axis = usize::from(a.x < 0.0) + usize::from(b.x < 0.0);
                updated[axis] += (&b)[2 - axis] + $vec3::Y[axis];
                updated += [a, b, a].iter().sum::<$vec3>();
                let flat = $vec2::new(a.x, b.y).perp().$to2();
                [
                    a + b,
                    &a - &b,
                    a * b,
                    a / b,
                    -a,
                    a + x,
                    x - a,
                    x * a,
                    x / a,
                    updated,
                    a.cross(b),
                    a.abs() * b.signum(),
                    a.recip(),
                    a.round() + b.floor(),
                    a.ceil() + b.trunc(),
                    a.fract(),
                    a.rem_euclid(b),
                    a.mul_add(b, a),
                    a.min(b),
                    a.max(b),
                    a.clamp($vec3::NEG_ONE, $vec3::splat(2.0)),
                    a.normalize(),
                    a.normalize_or_zero(),
                    a.lerp(b, x),
                    a.midpoint(b),
                    a.project_onto(b),
                    a.reject_from(b),
                    a.reflect(b),
                    $vec3::from(a.map(|part| part * x).to_array()),
                    m * a,
                    m.row(1) + m.col(2) + m.diagonal(),
                    (n * a.truncate()).extend(x),
                    $vec3::new(flat.x as $real, flat.y as $real, a.$to3().z as $real),
                ]
            }

            #[device]
            fn matrices(a: $vec3, b: $vec3, m: $mat3, n: $mat2) -> ([$mat3; 7], [$mat2; 3]) {
                let (other, mut updated) = ($mat3::from_cols(a, b, $vec3::Z), m);
                updated *= other;
                updated -= (0..2).map(|_| m).sum::<$mat3>();
                let large = [
                    m * other,
                    m + other - $mat3::IDENTITY,
                    -m * a.x / b.x,
                    updated,
                    m.transpose(),
                    m.inverse(),
                    $mat3::from_diagonal(a),
                ];
                (large, [n * $mat2::from_cols(n.y_axis, b.truncate()), n.inverse(), -n.transpose()])
            }

            #[device]
            fn everything(inputs: [$vec3; 7]) -> [$real; 188] {
                let [a, b, x, y, z, left, right] = inputs;
                let m = $mat3::from_cols(x, y, z);
                let n = $mat2::from_cols_array_2d(&[[left.x, left.y], [right.x, right.y]]);
                let ((large, small), mut all, mut count) = (matrices(a, b, m, n), [0.0; 188], 0);
                let mut push = |parts: &[$real]| {
                    all[count..count + parts.len()].copy_from_slice(parts);
                    count += parts.len();
                };
                push(&numbers(a, b, m, n));
                for vector in vectors(a, b, m, n) {
                    push(&vector.to_array());
                }
                for matrix in large {
                    for column in matrix.to_cols_array_2d() {
                        push(&column);
                    }
                }
                for matrix in small {
                    for column in matrix.to_cols_array_2d() {
                        push(&column);
                    }
                }
                all
            }

            let floats: Vec<_> = awkward_floats(21 * 1000).iter().map(|&it| it as $real).collect();
            let inputs: &[[$vec3; 7]] = bytemuck::cast_slice(&floats);
            let (mut outputs, turn) =
                (stream.zeros(inputs.len())?, $mat2::from_cols_array(&[0.0, 1.0, -1.0, 0.0]));
            let totals = stream.reduce(
                (&stream.upload(inputs)?, &mut outputs),
                (Sum, Sum),
                kernel!(|(inputs, outputs)| {
                    *outputs = everything(inputs);
                    ($vec3::X, turn)
                }),
            )?;
            assert_eq!(totals, ($vec3::X * 1000.0, turn * 1000.0));
            let outputs: Vec<[$real; 188]> = stream.download(&outputs)?;
            for (inputs, outputs) in inputs.iter().zip(outputs) {
                for (at, (found, expected)) in
                    outputs.into_iter().zip(everything(*inputs)).enumerate()
                {
                    let is_same = is_same_float(found.into(), expected.into());
                    assert!(is_same, "number {at} of {inputs:?} is {found}, not {expected}");
                }
            }
            Ok(())
        }
    };
}

case!(single_precision_is_the_hosts, f32, Vec2, Vec3, Mat2, Mat3, as_dvec2, as_dvec3);
case!(double_precision_is_the_hosts, f64, DVec2, DVec3, DMat2, DMat3, as_vec2, as_vec3);

anygpu::kernels!(
    mod cpp,
    source = "__global__ void lift(double3* point, float3 by) { point->z += by.y; }",
    types = { double3 = DVec3, float3 = Vec3 },
);

#[allow(unsafe_code, reason = "a C++ kernel's launch is unsafe")]
pub fn vectors_reach_cpp<B: GpuBackend>(stream: &Stream<B>) -> Result<()> {
    let mut point = stream.upload(&[DVec3::X])?;
    // SAFETY: there is one thread, and one point.
    unsafe { cpp::load(&stream.device())?.lift(stream, Launch::new(1, 1), &mut point, Vec3::Y)? };
    assert_eq!(stream.download(&point)?, [DVec3::new(1.0, 0.0, 1.0)]);
    Ok(())
}
