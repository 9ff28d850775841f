//! Spells a symbol as its source does, without parameters or a return type.

use std::fmt::{self, Write};
use std::thread;

use cpp_demangle::{DemangleOptions, Symbol};

/// A name is cut after this many bytes, both before and after it is demangled.
pub(super) const LONGEST_NAME: usize = 1024;
/// The parsers recurse, and in a debug build take more than the whole stack of a Java thread.
const PARSING_STACK: usize = 16 << 20;

/// What cannot be demangled stays as it is.
pub(super) fn demangle(symbol: &str) -> String {
    let name = if symbol.starts_with("_Z") {
        plain_cpp(symbol).or_else(|| rust(symbol)).or_else(|| on_large_stack(|| cpp(symbol)))
    } else if symbol.starts_with("_R") {
        on_large_stack(|| rust(symbol))
    } else {
        None
    };
    name.unwrap_or_else(|| symbol.to_owned())
}

/// A function whose name has no template, operator or the like, as is so for nearly all that the JVM
/// spends time in. Each part of such a name follows its length, and the parameters need no parsing.
fn plain_cpp(symbol: &str) -> Option<String> {
    let nested = symbol.strip_prefix("_ZNK").or_else(|| symbol.strip_prefix("_ZN"));
    let mut rest = nested.or_else(|| symbol.strip_prefix("_ZL")).or_else(|| symbol.get(2..))?;
    let mut parts = Vec::new();
    while let Some(digits @ 1..) = rest.find(|letter: char| !letter.is_ascii_digit()) {
        let (part, after) = rest[digits..].split_at_checked(rest[..digits].parse().ok()?)?;
        parts.push(part);
        rest = after;
        if nested.is_none() {
            break;
        }
    }
    let (class, name) = (parts.last()?, parts.join("::"));
    let (name, parameters) = match rest.as_bytes() {
        parameters if nested.is_none() => (name, parameters),
        [b'E', parameters @ ..] => (name, parameters),
        [b'C', b'1'..=b'3', b'E', parameters @ ..] => (format!("{name}::{class}"), parameters),
        [b'D', b'0'..=b'2', b'E', parameters @ ..] => (format!("{name}::~{class}"), parameters),
        _ => return None,
    };
    // Rust's symbols have no parameters. `I` begins a template's arguments, and `B` a tag.
    let is_plain = !matches!(parameters, [] | [b'.' | b'I' | b'B', ..]);
    // That is the made-up name of a namespace that has none.
    (is_plain && !name.contains("_GLOBAL_")).then_some(name)
}

fn cpp(symbol: &str) -> Option<String> {
    // After a dot, the compiler numbers the copies and pieces that it has made of a function.
    let parsed = Symbol::new(symbol.split('.').next()?).ok()?;
    let options = DemangleOptions::new().no_params().no_return_type();
    Bounded::text(|name| parsed.structured_demangle(name, &options))
}

fn rust(symbol: &str) -> Option<String> {
    let parsed = rustc_demangle::try_demangle(symbol).ok()?;
    Bounded::text(|name| write!(name, "{parsed:#}"))
}

fn on_large_stack(parse: impl FnOnce() -> Option<String> + Send) -> Option<String> {
    let parser = thread::Builder::new().stack_size(PARSING_STACK);
    thread::scope(|scope| parser.spawn_scoped(scope, parse).ok()?.join().ok()?)
}

/// A symbol can refer to its own parts, so a short one can stand for gigabytes.
struct Bounded(String);

impl Bounded {
    fn text(write: impl FnOnce(&mut Self) -> fmt::Result) -> Option<String> {
        let mut text = Self(String::new());
        (write(&mut text).is_ok() || text.is_full()).then_some(text.0)
    }

    fn is_full(&self) -> bool {
        self.0.len() >= LONGEST_NAME
    }
}

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for letter in text.chars() {
            if self.is_full() {
                return Err(fmt::Error);
            }
            self.0.push(letter);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_spelled_as_in_their_source() {
        for (symbol, name) in [
            ("_ZN4shop4Cart3addEPKci", "shop::Cart::add"),
            ("_ZN4shop4Cart3addEPKci.part.0.cold", "shop::Cart::add"),
            ("_ZNK4shop4Cart4sizeEv", "shop::Cart::size"),
            ("_ZN4shop4CartD2Ev.cold", "shop::Cart::~Cart"),
            ("_ZN12_GLOBAL__N_13addEv", "(anonymous namespace)::add"),
            ("_ZL3add4Item", "add"),
            ("_ZN4shop4CartplERKS0_.isra.0", "shop::Cart::operator+"),
            ("_ZN4shop3sumIlEET_S1_", "shop::sum<long>"),
            ("_ZN4shop4cart3add17h0123456789abcdefE", "shop::cart::add"),
            ("_RNvNtCs1234_4shop4cart3add", "shop::cart::add"),
            // As a C++ type, this would be `float`.
            ("f", "f"),
            ("runtime.mallocgc", "runtime.mallocgc"),
            ("_ZN99brokenEv", "_ZN99brokenEv"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }

    #[test]
    fn a_name_that_doubles_at_each_step_is_cut() {
        let steps = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY".chars().skip(1);
        let steps = steps.fold(String::new(), |all, last| all + &format!("S0_IS{last}_S{last}_E"));
        let name = demangle(&format!("_Z1fI1PIiiE{steps}Evv"));
        assert!(name.starts_with("f<P<int, int>, P<P<int, int>, P<int, int> >"), "{name}");
        assert_eq!(name.len(), LONGEST_NAME);
    }

    #[test]
    fn a_deeply_nested_name_fits_a_small_stack() {
        let nest = || {
            for depth in [10, 30, 90, 300] {
                let [types, ends, signs, pointers] =
                    ["1AI", "E", "ng", "P"].map(|it| it.repeat(depth));
                for symbol in [
                    format!("_Z1fI{types}i{ends}Evv"),
                    format!("_Z1fIX{signs}Li1EEEvv"),
                    format!("_RIC1f{pointers}uE"),
                ] {
                    let name = demangle(&symbol);
                    assert!(name.starts_with('f') || (depth > 10 && name == symbol), "{name}");
                }
            }
        };
        thread::Builder::new().stack_size(64 << 10).spawn(nest).unwrap().join().unwrap();
    }
}
