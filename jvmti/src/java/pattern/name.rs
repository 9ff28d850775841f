//! Names with wildcards.

use std::fmt;

use crate::Result;
use crate::error::fail;
use crate::java::signature::{descriptor_of, type_name};

/// What parts a pattern, and what people bring from regular expressions, shells and Markdown.
const PUNCTUATION: &str = "+:;[](),@#=?|\\^{}`";
/// Web pages put these in long names, and a copy takes them along.
const INVISIBLE: [char; 4] = ['\u{ad}', '\u{200b}', '\u{2060}', '\u{feff}'];

/// The spellings that a typed name can stand for. In each, `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name(Vec<String>);

impl Name {
    pub(crate) fn exact(text: &str) -> Self {
        Self(vec![text.to_owned()])
    }

    /// A class, an array or a primitive type, as in Java, with slashes, or as a descriptor.
    pub(super) fn of_class(text: &str) -> Result<Self> {
        // No class has `[` or `;` in its name, so this is a descriptor.
        let is_descriptor = text.starts_with('[') || text.ends_with(';');
        let name = if is_descriptor { type_name(&text.replace('.', "/")) } else { text.to_owned() };
        check_class(name.trim_end_matches("[]"))?;
        let name = name.replace('/', ".");
        Ok(Self(Vec::from_iter([Some(name.clone()), as_nested(&name)].into_iter().flatten())))
    }

    /// A parameter's or an annotation's type, which may lack its package and its outer classes.
    pub(super) fn of_type(text: &str) -> Result<Self> {
        let Self(mut spellings) = Self::of_class(text)?;
        let name = &spellings[0];
        let has_package = name.contains('.') && !name.starts_with(char::is_uppercase);
        if !has_package && !is_primitive(name.trim_end_matches("[]")) {
            for name in spellings.clone() {
                spellings.extend([format!("*.{name}"), format!("*${name}")]);
            }
        }
        Ok(Self(spellings))
    }

    /// A method of `class`. `new` and the class's own name stand for its constructors.
    pub(super) fn of_method(text: &str, class: &Self) -> Result<Self> {
        let name = Self::exact(if text == "new" { "<init>" } else { text });
        check_characters(text, "./")?;
        if text.contains(['<', '>']) && !name.fits("<init>") && !name.fits("<clinit>") {
            fail!(InvalidInput, "only <init> and <clinit> have < or > in a method's name");
        }
        let is_own = !text.contains('*') && class.0[0].rsplit(['.', '$']).next() == Some(text);
        Ok(if is_own { Self(vec![text.to_owned(), "<init>".to_owned()]) } else { name })
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0[0]
    }

    pub(crate) fn fits(&self, text: &str) -> bool {
        self.0.iter().any(|it| Self::is_like(it, text))
    }

    /// Whether `text` is `pattern`, in which each `*` stands for any text.
    pub(crate) fn is_like(pattern: &str, text: &str) -> bool {
        let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
        let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
        let inner = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
        let find_all = |text| {
            middle.split('*').try_fold(text, |text: &str, part| Some(text.split_once(part)?.1))
        };
        inner.and_then(find_all).is_some()
    }

    /// Whether it fits all that `other` fits. Only a star of its own can fit one of the other's.
    pub(super) fn covers(&self, other: &Self) -> bool {
        other.0.iter().all(|it| self.fits(it))
    }

    /// Whether some text fits both.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        fn ends(text: &str) -> Option<(&str, &str)> {
            Some((text.split_once('*')?.0, text.rsplit_once('*')?.1))
        }
        let overlap = |a: &str, b: &str| match ends(a).zip(ends(b)) {
            Some(((a_head, a_tail), (b_head, b_tail))) => {
                (a_head.starts_with(b_head) || b_head.starts_with(a_head))
                    && (a_tail.ends_with(b_tail) || b_tail.ends_with(a_tail))
            }
            None => Self::is_like(a, b) || Self::is_like(b, a),
        };
        self.0.iter().any(|mine| other.0.iter().any(|theirs| overlap(mine, theirs)))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

pub(super) fn is_primitive(name: &str) -> bool {
    descriptor_of(name).len() == 1
}

/// `a.Map$Entry` for `a.Map.Entry`. Both are kept, since a few packages have capitals.
fn as_nested(name: &str) -> Option<String> {
    let parts = Vec::from_iter(name.split('.'));
    let outer = parts.iter().position(|it| it.starts_with(char::is_uppercase))?;
    let (outer, inner) = parts.split_at(outer + 1);
    let is_class = |it: &&str| it.starts_with(|c: char| c.is_uppercase() || c == '*');
    let is_nested = !inner.is_empty() && inner.iter().all(is_class);
    is_nested.then(|| format!("{}${}", outer.join("."), inner.join("$")))
}

fn check_class(name: &str) -> Result {
    let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "./$_*".contains(c));
    if let Some((raw, _)) = name.split_once('<').filter(|it| is_plain(it.0)) {
        fail!(InvalidInput, "the JVM knows no type arguments; write {raw} alone");
    }
    // A class file can have either in a name, but alone a `>` is the arrow of another language.
    check_characters(name, if name.contains('<') { "" } else { ">" })?;
    if name.split(['.', '/']).any(str::is_empty) {
        fail!(InvalidInput, "{name:?} lacks a name beside a dot; * stands for any text, dots too");
    }
    if let Some(class) = name.strip_suffix(".class").or(name.strip_suffix(".java")) {
        fail!(InvalidInput, "{name} is a file; write the class alone, as in {class}");
    }
    // What follows the slash of a hidden class is a number.
    let is_module = |it: &(&str, &str)| it.0.contains('.') && it.1.starts_with(char::is_alphabetic);
    if let Some((_, class)) = name.rsplit_once('/').filter(is_module) {
        fail!(InvalidInput, "leave out the module, as in {class}");
    }
    if name == "void" {
        fail!(InvalidInput, "nothing has the type void; () stands for no parameters");
    }
    Ok(())
}

fn check_characters(name: &str, more: &str) -> Result {
    let is_space = |c: char| c == '\t' || (c.is_whitespace() && !c.is_control());
    if name.contains(is_space) {
        fail!(InvalidInput, "{name:?} has a space; write the name alone, or * if it has one");
    }
    if name.starts_with('"') || name.ends_with('"') {
        fail!(InvalidInput, "{name:?} has a stray quote");
    }
    if name.contains(INVISIBLE) {
        fail!(InvalidInput, "{name:?} has an invisible character; type the name again");
    }
    match name.chars().find(|&c| PUNCTUATION.contains(c) || more.contains(c)) {
        Some('+') => fail!(InvalidInput, "write at most a + after the class, for its subtypes"),
        Some(c) => fail!(InvalidInput, "{name:?} has a stray `{c}`; the only wildcard is *"),
        None => Ok(()),
    }
}
