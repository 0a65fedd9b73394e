//! What the derive says of a type.

use anygpu::{CppType, DeviceCopy, Pod, Ptr, TemplateArg, Zeroable};
use gpu_source::{Field, Shape};

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(name = "flow::Padded")]
#[repr(C, align(16))]
struct Padded {
    flag: bool,
    r#type: Mode,
    next: Ptr<Padded>,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(i16)]
enum Mode {
    Back = -3,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[device_copy(pod)]
#[repr(C)]
struct Pair<T, const N: usize>([T; N], [T; N]);

fn fields<T: DeviceCopy>() -> Vec<(String, usize, usize)> {
    let Shape::Struct(fields) = T::layout().shape else { panic!("not a struct") };
    fields
        .into_iter()
        .map(|Field { name, offset, layout, .. }| (name, offset, layout.size))
        .collect()
}

#[test]
fn a_struct_gives_its_fields_offsets_and_alignment() {
    let expected = [("flag".into(), 0, 1), ("type".into(), 2, 2), ("next".into(), 8, 8)];
    assert_eq!(fields::<Padded>(), expected);
    assert_eq!((Padded::layout().size, Padded::layout().align), (16, 16));
    assert_eq!(Padded::CPP_NAME, "flow::Padded");
}

#[test]
fn a_generic_struct_of_one_field_type_is_pod() {
    fn zeroed<T: Pod>() -> T {
        Zeroable::zeroed()
    }
    assert_eq!(fields::<Pair<f64, 3>>(), [("0".into(), 0, 24), ("1".into(), 24, 24)]);
    assert_eq!(zeroed::<Pair<u8, 1>>(), Pair([0], [0]));
}

#[test]
fn an_enum_is_its_integer_and_a_template_value() {
    assert_eq!((Mode::layout().shape, Mode::layout().size), (Shape::Signed, 2));
    assert_eq!(TemplateArg::from(Mode::Back).to_string(), "static_cast<Mode>(-3)");
}
