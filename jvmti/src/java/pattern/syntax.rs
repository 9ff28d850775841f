//! Reads patterns, and refuses with advice what could never match.

use super::name::{Name, is_primitive};
use super::{Member, Overload, Pattern, Term};
use crate::Result;
use crate::error::fail;

const EXPECTED_CLASS: &str = "expected a class, such as java.util.HashMap or java.util.Map+";
const EXPECTED_METHOD: &str = "expected CLASS::METHOD, such as com.shop.Cart::add";

/// The annotations of `java.lang` that the compiler discards.
const SOURCE_ONLY: [&str; 2] = ["Override", "SuppressWarnings"];

impl Pattern {
    pub(super) fn of_classes(text: &str) -> Result<Self> {
        let pattern = Self::parse(text, |_| true, class_alone)?;
        Self::combine(&[&pattern])?;
        pattern.refuse_idle_exclusions()
    }

    pub(crate) fn of_methods(text: &str) -> Result<Self> {
        let pattern = Self::parse(text, |_| true, method)?;
        let is_too_wide = |term: &Term| {
            let is_anywhere = term.class.as_str().chars().all(|c| "*.".contains(c))
                || (term.has_subtypes && term.class.fits("java.lang.Object"));
            is_anywhere && !term.annotations().is_empty()
        };
        if pattern.included().is_some_and(is_too_wide) {
            fail!(
                InvalidInput,
                "an annotation needs a narrower class, as in com.shop.*::@Traced, because each \
                 class is retransformed to look for it"
            );
        }
        pattern.refuse_idle_exclusions()
    }

    pub(super) fn of_frames(text: &str) -> Result<Self> {
        // A `!` can be part of a thread's name, a label or a function of C++.
        let is_whole = |it: &str| {
            !it.ends_with("operator") && (!it.starts_with('[') || it.ends_with([']', '*']))
        };
        Self::parse(text, is_whole, frame)
    }

    /// A `!` begins an exclusion if the term before it `is_whole`.
    fn parse(
        text: &str,
        is_whole: impl Fn(&str) -> bool,
        read: impl Fn(&str) -> Result<Term>,
    ) -> Result<Self> {
        // Unlike `!`, a `-` means nothing to a shell. Further on it could be part of a name.
        let rest = text.trim().strip_prefix(['!', '-']);
        let (text, mut start) = (rest.unwrap_or(text), 0);
        let mut terms = Vec::new();
        for end in text.match_indices('!').map(|it| it.0).chain([text.len()]) {
            let term = text[start..end].trim();
            if end == text.len() || is_whole(term) {
                terms.push(Term { is_excluded: rest.is_some() || start > 0, ..read(term)? });
                start = end + 1;
            }
        }
        let pattern = Self { terms };
        pattern.refuse_if_empty().map(|()| pattern)
    }

    fn refuse_idle_exclusions(self) -> Result<Self> {
        if let Some(included) = self.included() {
            if let Some(idle) = self.excluded().find(|it| !it.overlaps(included)) {
                fail!(InvalidInput, "{idle} can leave out nothing of {included}");
            }
        }
        Ok(self)
    }
}

fn class(text: &str) -> Result<Term> {
    let name = text.strip_suffix('+').unwrap_or(text).trim_end();
    if name.is_empty() {
        fail!(InvalidInput, "{EXPECTED_CLASS}");
    }
    if name.starts_with('@') {
        fail!(InvalidInput, "an annotation can choose only methods, as in com.shop.*::@Traced");
    }
    if is_primitive(name) && name != "void" {
        fail!(InvalidInput, "{name} is a primitive type, and has no objects or methods");
    }
    Ok(Term { has_subtypes: text.ends_with('+'), ..Term::of(Name::of_class(name)?) })
}

fn class_alone(text: &str) -> Result<Term> {
    match split_at_mark(text) {
        Some((class, _)) => {
            fail!(InvalidInput, "expected a class, not a method; did you mean {class}?")
        }
        None => class(text),
    }
}

fn split_at_mark(text: &str) -> Option<(&str, &str)> {
    let (class, member) = text.split_once("::").or_else(|| text.split_once('#'))?;
    Some((class.trim(), member.trim()))
}

/// Splits `a.B.run` where Java's habits of naming leave no doubt that `run` is a method.
fn split_at_dot(text: &str) -> Result<(&str, &str)> {
    let head = text.split(['(', '@']).next().unwrap_or(text);
    if head.is_empty() {
        let place = if text.is_empty() { "" } else { "; name the classes, as in com.shop.*::" };
        fail!(InvalidInput, "{EXPECTED_METHOD}{place}{text}");
    }
    let (class, name) = head.rsplit_once(['.', ':']).unwrap_or(("", head));
    let member = &text[head.len() - name.len()..];
    let simple = class.rsplit(['.', '/']).next().unwrap_or(class).trim_start_matches('*');
    let is_class = simple.starts_with(char::is_uppercase) || simple.ends_with('+');
    let is_method = name.starts_with(|c: char| c.is_lowercase() || "<_".contains(c));
    let is_sure = match is_method {
        true => is_class || name.starts_with('<') || member.contains('('),
        false => is_class && name.starts_with('*'),
    };
    let is_file = matches!(name, "class" | "java") && member == name && !class.is_empty();
    if is_sure && !is_file && head[class.len()..].starts_with('.') {
        return Ok((class, member));
    }
    let (before, guess, after) = match &text[head.len()..] {
        _ if is_file => ("", format!("{class}::*"), " is all of its methods"),
        _ if is_method && class.is_empty() => {
            ("", format!("*::{member}"), " is that method in any class")
        }
        _ if is_method || (name == "*" && class.ends_with('*')) => {
            ("did you mean ", format!("{class}::{member}"), "?")
        }
        "" => ("", format!("{text}::*"), " is all of its methods"),
        rest if rest.starts_with('(') => ("", format!("{head}::new{rest}"), " is a constructor"),
        rest => ("did you mean ", format!("{head}::{rest}"), "?"),
    };
    // A guess has `::`, so reading it does not lead back here.
    if method(&guess).is_err() {
        fail!(InvalidInput, "{EXPECTED_METHOD}");
    }
    fail!(InvalidInput, "{EXPECTED_METHOD}; {before}{guess}{after}")
}

fn method(text: &str) -> Result<Term> {
    let (owner, rest) = split_at_mark(text).map_or_else(|| split_at_dot(text), Ok)?;
    if owner.trim_end_matches('+').is_empty() || rest.is_empty() {
        fail!(InvalidInput, "{EXPECTED_METHOD}; * stands for any class or any method");
    }
    let term = class(owner)?;
    if term.class.as_str().ends_with("[]") {
        fail!(InvalidInput, "{} is an array, and declares no methods", term.class);
    }
    Ok(Term { member: Some(member(rest, &term.class)?), ..term })
}

/// A name and its parameters, with annotations before or after them.
fn member(text: &str, class: &Name) -> Result<Member> {
    let mut annotations = Vec::new();
    let rest = take_annotations(text, &mut annotations)?;
    let (name, mut rest) = split_before(rest, |c| "(@".contains(c));
    let mut overload = None;
    if rest.starts_with('(') {
        let (list, after) = take_parentheses(rest)?;
        let result;
        (result, rest) = split_before(after, |c| c == '@');
        overload = Some(Overload::parse(list.trim(), result.trim())?).filter(|it| !it.is_any());
    }
    let stray = take_annotations(rest, &mut annotations)?;
    if !stray.is_empty() {
        fail!(InvalidInput, "leave out the {stray:?} at the end");
    }
    let name = match name.trim() {
        "" if annotations.is_empty() => fail!(InvalidInput, "write a method's name, or * for any"),
        "" => Name::exact("*"),
        name => Name::of_method(name, class)?,
    };
    let is_plain = annotations.is_empty() && overload.as_ref().is_none_or(|it| it.fits("()V"));
    match name.as_str() {
        "<clinit>" if !is_plain => fail!(InvalidInput, "<clinit> has no parameters or annotations"),
        "<init>" if overload.as_ref().is_some_and(|it| !it.may_return("void")) => {
            fail!(InvalidInput, "a constructor's descriptor ends in V")
        }
        _ => Ok(Member { name, overload, annotations }),
    }
}

/// Takes the annotations at the start of `text`, and gives the remainder.
fn take_annotations<'t>(mut text: &'t str, annotations: &mut Vec<Name>) -> Result<&'t str> {
    while let Some(rest) = text.strip_prefix('@') {
        let (name, rest) = split_before(rest, |c| c.is_whitespace() || "(@".contains(c));
        if rest.starts_with('(') {
            fail!(InvalidInput, "an annotation is chosen by its type alone; write @{name}");
        }
        if name.is_empty() || name.contains('[') || is_primitive(name) {
            fail!(InvalidInput, "expected an annotation's type after the @, as in @Traced");
        }
        if SOURCE_ONLY.contains(&name.trim_start_matches("java.lang.")) {
            fail!(InvalidInput, "@{name} is not kept at run time, so no method has it");
        }
        annotations.push(Name::of_type(name)?);
        text = rest.trim_start();
    }
    Ok(text)
}

/// What stands between the `(` at the start of `text` and its `)`, and the remainder.
fn take_parentheses(text: &str) -> Result<(&str, &str)> {
    let mut depth = 0;
    for (at, mark) in text.match_indices(['(', ')']) {
        depth += if mark == "(" { 1 } else { -1 };
        if depth == 0 {
            return Ok((&text[1..at], &text[at + 1..]));
        }
    }
    fail!(InvalidInput, "the parameters lack their closing )")
}

fn split_before(text: &str, stops: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(stops).unwrap_or(text.len()))
}

/// Threads, labels and native functions can have any name, so text that is not Java's stands for itself.
fn frame(text: &str) -> Result<Term> {
    if text.is_empty() {
        fail!(InvalidInput, "expected a frame, such as com.shop.* or com.shop.Cart::add");
    }
    if let Some((name, _)) = text.rsplit_once(':').filter(|it| it.1.parse::<u32>().is_ok()) {
        fail!(InvalidInput, "a frame is chosen without its line; write {name}");
    }
    let is_operator = text.contains("operator(") || text.ends_with("operator+");
    let java = method(text).or_else(|_| class(text));
    let term = match java {
        Ok(term) if !is_operator => term,
        Err(error)
            if text.contains("..") && !text.contains(['[', '<']) && !text.starts_with('*') =>
        {
            return Err(error);
        }
        _ => Term::of(Name::exact(text)),
    };
    if term.has_subtypes {
        fail!(InvalidInput, "a frame does not tell its class's supertypes; leave out the +");
    }
    if term.overload().is_some() || !term.annotations().is_empty() {
        fail!(InvalidInput, "a frame tells no parameters or annotations; write the name alone");
    }
    Ok(Term { verbatim: Some(Name::exact(text)), ..term })
}
