//! Lines as a user names them, and those that one probe is at.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::Methods;
use super::gate::Gate;
use super::selection::Selection;
use crate::classfile::weave::lines::Names;
use crate::error::fail;
use crate::options::OptionValue;
use crate::runtime::lock;
use crate::{Error, Result};

/// Selects a line of a class's source, for [`Live::probe_line`](crate::Live::probe_line). It is also an
/// option's value.
///
/// | Text | Selects |
/// |---|---|
/// | `com.shop.Cart:42` | line 42 in `Cart`, its lambdas and the classes nested in it, in every loader |
/// | `com/shop/Cart.java:42`, `at com.shop.Cart.add(Cart.java:42)` | the same |
/// | `com.shop.Cart.kt:42` | also in `CartKt`, which has a Kotlin file's own functions |
/// | `*.Cart:42` | that line of each `Cart` in a package |
/// | `com.shop.Cart:*` | every line |
///
/// ```
/// use jvmti::prelude::*;
///
/// #[derive(Options)]
/// struct Settings {
///     /// A line to count.
///     line: Vec<Lines>,
/// }
///
/// let settings = Settings::parse("line=com.shop.Cart:42,line=com/shop/Bank.java:7")?;
/// assert_eq!(settings.line.len(), 2);
/// # fn example(vm: &Live, settings: Settings) -> Result {
/// let probe = vm.probe_lines(settings.line).counted().install()?;
/// # Ok(()) }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lines {
    class: String,
    /// In the class, and in those nested in it.
    methods: Vec<Methods>,
    number: Option<u16>,
}

impl FromStr for Lines {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const EXPECTED: &str = "expected CLASS:LINE, such as com.shop.Cart:42";
        let of_frame = without_method(text.trim());
        let text = of_frame.as_deref().unwrap_or(text);
        let Some((class, number)) = text.split_once(':') else { fail!(InvalidInput, "{EXPECTED}") };
        let number = match number.trim() {
            "*" => None,
            digits => match digits.parse() {
                Ok(number @ 1..) => Some(number),
                _ => fail!(InvalidInput, "{EXPECTED}, with a line from 1 to 65535"),
            },
        };
        let (class, ending) = match class.trim().rsplit_once('.') {
            Some(parts @ (_, "java" | "kt" | "scala" | "groovy")) => parts,
            _ => (class.trim(), ""),
        };
        if class.is_empty() || class.contains(['+', '!', '(', '#', '@', ' ']) {
            fail!(InvalidInput, "{EXPECTED}, with only a class before the colon");
        }
        let suffixes: &[&str] =
            if ending == "kt" { &["", "$*", "Kt", "Kt$*"] } else { &["", "$*"] };
        let methods = suffixes.iter().map(|it| format!("{class}{it}::*").parse());
        Ok(Self {
            class: class.replace('/', "."),
            methods: methods.collect::<Result<_>>()?,
            number,
        })
    }
}

/// `a.B:7`, for a line of a stack trace such as `at app//a.B.run(B.java:7)`.
fn without_method(frame: &str) -> Option<String> {
    let (method, place) = frame.strip_suffix(')')?.split_once('(')?;
    let class = method.rsplit([' ', '/']).next()?.rsplit_once('.')?.0;
    Some(format!("{class}:{}", place.rsplit_once(':')?.1))
}

impl OptionValue for Lines {
    const FORM: &'static str = "CLASS:LINE";

    fn parse(text: &str) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.number.map_or("*".to_owned(), |it| it.to_string());
        out.pad(&format!("{}:{number}", self.class))
    }
}

/// What only a probe at lines has.
pub(super) struct AtLines {
    /// With their classes, and whether they have been found.
    wanted: Vec<(Lines, Selection, AtomicBool)>,
    pub(super) gate: Gate,
    names: Mutex<Numbered>,
}

#[derive(Default)]
struct Numbered {
    all: Vec<Arc<Names>>,
    numbers: HashMap<Arc<Names>, i32>,
}

impl AtLines {
    pub(super) fn new(all: Vec<Lines>, gate: Gate) -> Result<Self> {
        let want = |it: Lines| Ok((it.clone(), Selection::new(it.methods)?, false.into()));
        Ok(Self {
            wanted: all.into_iter().map(want).collect::<Result<_>>()?,
            gate,
            names: Mutex::default(),
        })
    }

    /// The number that a place passes for these names.
    pub(super) fn number(&self, names: Names) -> i32 {
        let Numbered { all, numbers } = &mut *lock(&self.names);
        *numbers.entry(Arc::new(names)).or_insert_with_key(|names| {
            all.push(names.clone());
            all.len() as i32 - 1
        })
    }

    pub(super) fn names(&self, number: i64) -> Option<Arc<Names>> {
        lock(&self.names).all.get(usize::try_from(number).ok()?).cloned()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Lines> {
        self.wanted.iter().map(|it| &it.0)
    }

    pub(super) fn unmatched(&self) -> impl Iterator<Item = &Lines> {
        self.wanted.iter().filter(|it| !it.2.load(Relaxed)).map(|it| &it.0)
    }

    /// The methods that may have the lines.
    pub(super) fn selection(&self) -> Result<Selection> {
        Selection::new(self.all().flat_map(|it| it.methods.clone()).collect())
    }

    /// Those that are wanted, of the lines that a method of `class` has.
    pub(super) fn take(&self, class: &str, present: &[(usize, u16)]) -> Vec<u16> {
        let mut taken = Vec::new();
        for (lines, _, has_matched) in self.wanted.iter().filter(|it| it.1.takes_class(class, &[]))
        {
            for &(_, line) in present.iter().filter(|it| lines.number.is_none_or(|own| own == it.1))
            {
                has_matched.store(true, Relaxed);
                taken.push(line);
            }
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_taken_as_people_copy_it() {
        let clean: Lines = "a.B:7".parse().unwrap();
        for text in
            [" a.B : 7 ", "a/B.java:7", "\tat a.B.run(B.java:7)", "app//a.B.<init>(B.java:7)"]
        {
            assert_eq!(text.parse::<Lines>().unwrap(), clean, "{text}");
        }
        let kotlin = Selection::new("a.B.kt:7".parse::<Lines>().unwrap().methods).unwrap();
        let taken =
            ["a.B", "a.B$1", "a.BKt", "a.BKt$f$1", "a.Bus"].map(|it| kotlin.takes_class(it, &[]));
        assert_eq!(taken, [true, true, true, true, false]);
    }
}
