//! The trait for one option's value, and its impls for the standard types.

use std::num::{IntErrorKind, NonZero};
use std::path::PathBuf;

use super::spelling::invalid;
use crate::Result;

/// A type that an option's value can have.
///
/// It is implemented for `bool`, the integers and their `NonZero` forms (decimal or `0x` hex),
/// `f32`, `f64`, `String`, `PathBuf`, `Duration`, [`Size`](super::Size),
/// [`Output`](crate::output::Output) and [`Format`](crate::output::Format).
/// [Derive it](macro@super::OptionValue) for an enum, or implement it:
///
/// ```
/// use jvmti::options::OptionValue;
///
/// struct Percent(u8);
///
/// impl OptionValue for Percent {
///     const FORM: &str = "PERCENT";
///
///     fn parse(text: &str) -> jvmti::Result<Self> {
///         match u8::parse(text.trim_end_matches('%')) {
///             Ok(percent @ 0..=100) => Ok(Self(percent)),
///             _ => Err(jvmti::Error::other("expected 0% to 100%")),
///         }
///     }
/// }
/// # assert_eq!(Percent::parse("15%").unwrap().0, 15);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the value of an option",
    note = "derive or implement `OptionValue` for it"
)]
pub trait OptionValue: Sized {
    /// What `help` shows after the `=`, such as `SIZE` or `text|json`.
    const FORM: &'static str;

    /// The text to parse when the key is absent and its field has no default of its own.
    /// With `None`, such a key is required.
    const DEFAULT: Option<&'static str> = None;

    /// The text to parse when the key stands alone, as a flag. With `None`, it needs a value.
    const BARE: Option<&'static str> = None;

    #[doc(hidden)]
    const __ENDINGS: super::plumbing::Endings = &[];

    /// Reads a value that has lost its quotes, and the spaces outside them.
    ///
    /// If it fails, the message says what was expected. The caller adds the key and the value.
    fn parse(text: &str) -> Result<Self>;
}

impl OptionValue for bool {
    const FORM: &'static str = "yes|no";
    const DEFAULT: Option<&'static str> = Some("no");
    const BARE: Option<&'static str> = Some("yes");

    fn parse(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "yes" | "y" | "true" | "t" | "on" | "1" | "enable" | "enabled" => Ok(true),
            "no" | "n" | "false" | "f" | "off" | "0" | "disable" | "disabled" => Ok(false),
            _ => Err(invalid("expected yes or no (or true, false, on, off, 1, 0)")),
        }
    }
}

impl OptionValue for String {
    const FORM: &'static str = "TEXT";

    fn parse(text: &str) -> Result<Self> {
        Ok(text.to_owned())
    }
}

impl OptionValue for PathBuf {
    const FORM: &'static str = "PATH";

    fn parse(text: &str) -> Result<Self> {
        match text {
            "" => Err(invalid("the path is empty")),
            _ => Ok(text.into()),
        }
    }
}

/// Reads a whole number that `T`, whose range is `min..=max`, can hold.
fn integer<T: TryFrom<i128>>(text: &str, min: i128, max: i128) -> Result<T> {
    let text = text.trim().replace('_', "").to_ascii_lowercase();
    let number = match text.strip_prefix("0x") {
        Some(hex) if !hex.starts_with(['+', '-']) => i128::from_str_radix(hex, 16),
        _ => text.parse(),
    };
    let out_of_range = || invalid(format!("out of range: expected {min} to {max}"));
    match number {
        Ok(number) => T::try_from(number).map_err(|_| out_of_range()),
        Err(error) => Err(match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => out_of_range(),
            _ => invalid("expected a whole number, such as 100 or 0x7f"),
        }),
    }
}

macro_rules! integers {
    ($($int:ty)*) => {$(
        impl OptionValue for $int {
            const FORM: &'static str = "N";

            fn parse(text: &str) -> Result<Self> {
                integer(text, Self::MIN as i128, Self::MAX as i128)
            }
        }

        impl OptionValue for NonZero<$int> {
            const FORM: &'static str = "N";

            fn parse(text: &str) -> Result<Self> {
                let min = if <$int>::MIN == 0 { 1 } else { <$int>::MIN as i128 };
                Self::new(integer(text, min, <$int>::MAX as i128)?)
                    .ok_or_else(|| invalid("expected a number other than 0"))
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl OptionValue for $float {
            const FORM: &'static str = "NUMBER";

            fn parse(text: &str) -> Result<Self> {
                let number = text.trim().parse::<Self>().ok().filter(|n| n.is_finite());
                number.ok_or_else(|| invalid("expected a finite number, such as 0.5"))
            }
        }
    )*};
}
floats!(f32 f64);
