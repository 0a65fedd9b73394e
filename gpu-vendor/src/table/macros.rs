//! The macros that declare functions, constants and structs.

/// Declares a table of C functions that are looked up at run time, with a method for each.
///
/// - `struct Table { fn symbol(..) -> Result; }` names each function by its symbol.
/// - `struct Table named by Names { .. }` serves vendors that differ only in names: each fills in
///   the struct `Names`.
///
/// A table may end in `optional { .. }`, with functions that a library can do without. Their
/// methods give `Unsupported` where it lacks them, and so do their fields, for asking in advance.
#[macro_export]
macro_rules! function_table {
    (
        $(#[$doc:meta])*
        $vis:vis struct $table:ident {
            $(fn $name:ident $parameters:tt -> $result:ty;)*
            $(optional { $(fn $extra:ident $extra_parameters:tt -> $extra_result:ty;)* })?
        }
    ) => {
        $crate::function_table! {
            @table $(#[$doc])* $vis $table ()
            { $([stringify!($name)] $name $parameters $result;)* }
            { $($([stringify!($extra)] $extra $extra_parameters $extra_result;)*)? }
        }
    };
    (
        $(#[$doc:meta])*
        $vis:vis struct $table:ident named by $names:ident {
            $(fn $name:ident $parameters:tt -> $result:ty;)*
            $(optional { $(fn $extra:ident $extra_parameters:tt -> $extra_result:ty;)* })?
        }
    ) => {
        #[doc = concat!("A vendor's symbol for each function of [`", stringify!($table), "`].")]
        #[derive(Debug)]
        $vis struct $names {
            $(
                #[doc = concat!("Takes `", stringify!($parameters), "`.")]
                pub $name: &'static str,
            )*
            $($(
                #[doc = concat!("Takes `", stringify!($extra_parameters), "`.")]
                pub $extra: &'static str,
            )*)?
        }

        $crate::function_table! {
            @table $(#[$doc])* $vis $table (names: &$names)
            { $([names.$name] $name $parameters $result;)* }
            { $($([names.$extra] $extra $extra_parameters $extra_result;)*)? }
        }
    };
    (
        @table $(#[$doc:meta])* $vis:vis $table:ident ($($names:tt)*)
        { $([$symbol:expr] $name:ident($($parameter:ident: $type:ty),* $(,)?) $result:ty;)* }
        { $(
            [$extra_symbol:expr]
            $extra:ident($($extra_parameter:ident: $extra_type:ty),* $(,)?) $extra_result:ty;
        )* }
    ) => {
        $(#[$doc])*
        #[derive(Debug)]
        #[allow(non_snake_case)]
        $vis struct $table {
            $($name: unsafe extern "C" fn($($type),*) -> $result,)*
            $(
                /// The function, if the library has it.
                pub $extra: ::gpu_core::backend::Outcome<
                    unsafe extern "C" fn($($extra_type),*) -> $extra_result
                >,
            )*
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl $table {
            /// Looks up every function.
            ///
            /// # Errors
            /// The library's path and the first symbol that it lacks, of those that it must have.
            #[allow(clippy::missing_transmute_annotations, reason = "each field gives the type")]
            pub fn load(
                library: &$crate::load::Library,
                $($names)*
            ) -> ::gpu_core::backend::Outcome<Self> {
                Ok(Self {
                    $($name: library.symbol($symbol).map(|address| {
                        // SAFETY: the address is not null, and its library is never closed. Each
                        // caller answers for the signature.
                        unsafe { ::std::mem::transmute(address) }
                    })?,)*
                    $($extra: library.optional_symbol($extra_symbol).map(|address| {
                        // SAFETY: as above.
                        unsafe { ::std::mem::transmute(address) }
                    }),)*
                })
            }

            /// Describes every function.
            #[allow(dead_code, reason = "only tests read a description")]
            pub fn functions($($names)*) -> Vec<$crate::table::Function> {
                vec![
                    $($crate::table::Function {
                        symbol: $symbol,
                        parameters: const { &[$($crate::c_type!($type)),*] },
                        result: $crate::c_type!($result),
                    },)*
                    $($crate::table::Function {
                        symbol: $extra_symbol,
                        parameters: const { &[$($crate::c_type!($extra_type)),*] },
                        result: $crate::c_type!($extra_result),
                    },)*
                ]
            }

            $(
                /// Calls the library.
                ///
                /// # Safety
                /// Each handle is live, each pointer is valid for what the function does with it,
                /// and the call meets the vendor's other conditions.
                #[inline]
                pub unsafe fn $name(&self, $($parameter: $type),*) -> $result {
                    // SAFETY: the caller's promise.
                    unsafe { (self.$name)($($parameter),*) }
                }
            )*

            $(
                /// Calls the library.
                ///
                /// # Safety
                /// Each handle is live, each pointer is valid for what the function does with it,
                /// and the call meets the vendor's other conditions.
                ///
                /// # Errors
                /// `Unsupported` if the library lacks it.
                #[inline]
                pub unsafe fn $extra(
                    &self,
                    $($extra_parameter: $extra_type),*
                ) -> ::gpu_core::backend::Outcome<$extra_result> {
                    let function = self.$extra.clone()?;
                    // SAFETY: the caller's promise.
                    Ok(unsafe { function($($extra_parameter),*) })
                }
            )*
        }
    };
}

/// Describes a type.
#[doc(hidden)]
#[macro_export]
macro_rules! c_type {
    ($type:ty) => {
        $crate::table::Type { text: stringify!($type), bytes: size_of::<$type>() }
    };
}

/// Declares constants under the header's names, and for tests their list `CONSTANTS`.
#[macro_export]
macro_rules! c_constants {
    ($($name:ident: $type:ty = $value:expr;)*) => {
        $(
            #[allow(non_upper_case_globals)]
            pub const $name: $type = $value;
        )*

        #[cfg(test)]
        pub const CONSTANTS: &[$crate::table::Constant] = &[$((stringify!($name), $name as i64)),*];
    };
}

/// Describes the layout of a struct, given its fields.
#[macro_export]
macro_rules! c_layout {
    ($name:ident { $($field:ident: $type:ty),* $(,)? }) => {{
        // The types given are those of the struct.
        let _ = |value: &$name| { $(let _: &$type = &value.$field;)* };
        $crate::table::Layout {
            whole: $crate::c_type!($name),
            alignment: align_of::<$name>(),
            fields: &[$(
                (stringify!($field), ::std::mem::offset_of!($name, $field), $crate::c_type!($type))
            ),*],
        }
    }};
}

/// Declares structs under the header's names, and for tests their list `LAYOUTS`.
#[macro_export]
macro_rules! c_structs {
    ($(struct $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {
        $(
            #[derive(Clone, Copy, Debug)]
            #[repr(C)]
            #[allow(non_camel_case_types, non_snake_case)]
            pub struct $name {
                $(pub $field: $type,)*
            }
        )*

        #[cfg(test)]
        pub const LAYOUTS: &[$crate::table::Layout] =
            &[$($crate::c_layout!($name { $($field: $type),* })),*];
    };
}
