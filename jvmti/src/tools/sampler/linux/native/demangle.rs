//! Spells a symbol as its source does, without parameters or a return type.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// A name is cut after this many bytes, both before and after it is demangled.
pub(super) const LONGEST_NAME: usize = 1024;
/// The sampler's thread has a Java thread's stack, which can be small.
const DEEPEST: u32 = 64;

/// What cannot be demangled stays as it is.
pub(super) fn demangle(symbol: &str) -> String {
    let mut name = Bounded(String::new());
    let written = if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        write!(name, "{rust:#}")
    } else if symbol.starts_with("_Z") {
        // After a dot, the compiler numbers the copies and pieces that it has made of a function.
        write_cpp(&mut name, symbol.split('.').next().unwrap_or(symbol))
    } else {
        Err(fmt::Error)
    };
    if written.is_ok() || name.is_full() { name.0 } else { symbol.to_owned() }
}

fn write_cpp(name: &mut Bounded, symbol: &str) -> fmt::Result {
    let parsed =
        Symbol::new_with_options(symbol, &ParseOptions::default().recursion_limit(DEEPEST));
    let options = DemangleOptions::new().no_params().no_return_type().recursion_limit(DEEPEST);
    parsed.map_err(|_| fmt::Error)?.structured_demangle(name, &options)
}

/// A symbol can refer to its own parts, so a short one can stand for gigabytes.
struct Bounded(String);

impl Bounded {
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
            ("_ZN4shop3sumIlEET_S1_", "shop::sum<long>"),
            ("_ZN4shop4cart3add17h0123456789abcdefE", "shop::cart::add"),
            ("_RNvNtCs1234_4shop4cart3add", "shop::cart::add"),
            // As a C++ type, this would be `float`.
            ("f", "f"),
            ("runtime.mallocgc", "runtime.mallocgc"),
            ("_Z99broken", "_Z99broken"),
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
        let size = std::env::var("STK").unwrap().parse::<usize>().unwrap() << 10;
        let nest = || {
            for (open, close) in
                [("P", ""), ("1AI", "E"), ("N1AI", "EE"), ("PFv", "E"), ("1AIXng", "EE")]
            {
                for depth in 1..100 {
                    let symbol = format!("_Z1fI{}i{}Evv", open.repeat(depth), close.repeat(depth));
                    let name = demangle(&symbol);
                    assert!(name.starts_with("f<") || name == symbol, "{name}");
                }
            }
        };
        std::thread::Builder::new().stack_size(size).spawn(nest).unwrap().join().unwrap();
    }
}
