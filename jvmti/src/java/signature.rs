//! Type descriptors, and their names in Java.

use crate::Result;
use crate::error::fail;

const PRIMITIVES: [(&str, &str); 9] = [
    ("Z", "boolean"),
    ("B", "byte"),
    ("C", "char"),
    ("S", "short"),
    ("I", "int"),
    ("J", "long"),
    ("F", "float"),
    ("D", "double"),
    ("V", "void"),
];

/// The Java name of a type descriptor. Text that is not a descriptor is returned unchanged.
///
/// ```
/// use jvmti::java::type_name;
///
/// assert_eq!(type_name("[[I"), "int[][]");
/// assert_eq!(type_name("Ljava/util/Map$Entry;"), "java.util.Map$Entry");
/// ```
pub fn type_name(descriptor: &str) -> String {
    let element = descriptor.trim_start_matches('[');
    let class = element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
    let name = match (class, PRIMITIVES.iter().find(|(code, _)| *code == element)) {
        (Some(class), _) if !class.is_empty() => class.chars().map(swap_separators).collect(),
        (_, Some((_, name))) => (*name).to_owned(),
        _ => return descriptor.to_owned(),
    };
    name + &"[]".repeat(descriptor.len() - element.len())
}

/// A hidden class is `a/B.0x1` in a descriptor and `a.B/0x1` in Java.
fn swap_separators(c: char) -> char {
    match c {
        '/' => '.',
        '.' => '/',
        other => other,
    }
}

/// Before hidden classes, a lambda's class was `a/B/123` or `a/B/0x7b` in a descriptor, as if in a
/// package `a.B`, and `a.B/123` in Java. No Java compiler gives a class a number for a name.
pub(super) fn mend_anonymous(mut name: String) -> String {
    let Some(dot) = name.rfind('.') else { return name };
    let last = name[dot + 1..].trim_end_matches("[]");
    let (digits, radix) = last.strip_prefix("0x").map_or((last, 10), |hex| (hex, 16));
    if u64::from_str_radix(digits, radix).is_ok() {
        name.replace_range(dot..=dot, "/");
    }
    name
}

/// The Java names of a method descriptor's parameter types and return type.
///
/// ```
/// let (parameters, returns) = jvmti::java::method_type_names("(I[Ljava/lang/String;)V")?;
/// assert_eq!(parameters, ["int", "java.lang.String[]"]);
/// assert_eq!(returns, "void");
/// # Ok::<(), jvmti::Error>(())
/// ```
pub fn method_type_names(descriptor: &str) -> Result<(Vec<String>, String)> {
    let (parameters, returns) = split_method(descriptor)?;
    Ok((parameters.into_iter().map(type_name).collect(), type_name(returns)))
}

/// The descriptor of a Java type name. Slashes are accepted in place of dots.
pub(crate) fn descriptor_of(name: &str) -> String {
    let element = name.trim_end_matches("[]");
    let dimensions = "[".repeat((name.len() - element.len()) / 2);
    match PRIMITIVES.iter().find(|(_, name)| *name == element) {
        Some((code, _)) => dimensions + code,
        None => format!("{dimensions}L{};", element.replace('.', "/")),
    }
}

/// The name by which JNI knows a reference type: `a/B` for `La/B;`, and an array's descriptor.
pub(crate) fn internal_name(descriptor: &str) -> &str {
    descriptor.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(descriptor)
}

/// The letter for a descriptor's kind of value, which is `L` for every reference.
pub(crate) fn code(descriptor: &str) -> u8 {
    match descriptor.as_bytes().first() {
        Some(b'[') => b'L',
        other => other.copied().unwrap_or(b'V'),
    }
}

/// Takes one field descriptor off the front.
fn split_first(text: &str) -> Option<(&str, &str)> {
    let element = text.trim_start_matches('[');
    let len = match element.as_bytes().first()? {
        b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D' => 1,
        b'L' => element.find(';').filter(|&end| end > 1)? + 1,
        _ => return None,
    };
    Some(text.split_at(text.len() - element.len() + len))
}

/// The descriptors of a method's parameters and of its result.
pub(crate) fn split_method(descriptor: &str) -> Result<(Vec<&str>, &str)> {
    let split = || {
        let (mut parameters, mut rest) = (Vec::new(), descriptor.strip_prefix('(')?);
        while let Some((parameter, tail)) = split_first(rest) {
            parameters.push(parameter);
            rest = tail;
        }
        let returns = rest.strip_prefix(')')?;
        (returns == "V" || split_first(returns)?.1.is_empty()).then_some((parameters, returns))
    };
    match split() {
        Some(parts) => Ok(parts),
        None => fail!(
            InvalidInput,
            "{descriptor:?} is not a method descriptor such as \"(ILjava/lang/String;)V\""
        ),
    }
}
