//! Type descriptors, and their names in Java.

use crate::Result;
use crate::error::fail;

pub(crate) const OBJECT: &str = "Ljava/lang/Object;";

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
    // Without the class to ask, a nested class's name before a number is the best sign.
    let mut parts = descriptor.rsplit('/').skip(1);
    let is_nested = parts.next().is_some_and(|class| class.contains('$'));
    name_of_type(descriptor, is_nested && trailing_number(descriptor).is_some())
}

/// Java spells a hidden class `a.B$$Lambda/0x1`. A descriptor has `a/B$$Lambda.0x1`, or for the
/// anonymous classes before JDK 15, `a/B$$Lambda/0x1`.
pub(super) fn name_of_type(descriptor: &str, is_anonymous: bool) -> String {
    if !is_result(descriptor) {
        return descriptor.to_owned();
    }
    let element = descriptor.trim_start_matches('[');
    let internal = internal_name(element);
    let hidden = internal.rsplit_once(if is_anonymous { '/' } else { '.' });
    let name = match (PRIMITIVES.iter().find(|(code, _)| *code == element), hidden) {
        (Some((_, name)), _) => (*name).to_owned(),
        (None, Some((class, suffix))) => format!("{}/{suffix}", class.replace('/', ".")),
        (None, None) => internal.replace('/', "."),
    };
    name + &"[]".repeat(descriptor.len() - element.len())
}

/// The number in a descriptor that ends as in `/123;` or `/0x7b;`.
pub(super) fn trailing_number(descriptor: &str) -> Option<u64> {
    let (_, last) = descriptor.strip_suffix(';')?.rsplit_once('/')?;
    let (digits, radix) = last.strip_prefix("0x").map_or((last, 10), |hex| (hex, 16));
    u64::from_str_radix(digits, radix).ok()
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
#[inline(always)]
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

/// Whether `text` is one field descriptor, or `V`.
fn is_result(text: &str) -> bool {
    text == "V" || split_first(text).is_some_and(|(_, rest)| rest.is_empty())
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
        is_result(returns).then_some((parameters, returns))
    };
    match split() {
        Some(parts) => Ok(parts),
        None => fail!(
            InvalidInput,
            "{descriptor:?} is not a method descriptor such as \"(ILjava/lang/String;)V\""
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A type's descriptor and Java name, built side by side.
    fn any_type(random: &mut fastrand::Rng) -> (String, String) {
        let words = ["a", "L", "I", "java", "Map$Entry", "é", "名", "x)", "(y"];
        let (descriptor, name) = if random.bool() {
            let (code, name) = PRIMITIVES[random.usize(..8)];
            (code.to_owned(), name.to_owned())
        } else {
            let parts: Vec<_> =
                (0..random.usize(1..4)).map(|_| words[random.usize(..words.len())]).collect();
            (format!("L{};", parts.join("/")), parts.join("."))
        };
        let dimensions = random.usize(..4);
        ("[".repeat(dimensions) + &descriptor, name + &"[]".repeat(dimensions))
    }

    #[test]
    fn descriptors_and_names_convert_both_ways() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (descriptors, names): (Vec<_>, Vec<_>) =
                (0..random.usize(..6)).map(|_| any_type(&mut random)).unzip();
            let (descriptor, name) = any_type(&mut random);
            assert_eq!(descriptor_of(&name), descriptor);
            let method = format!("({}){descriptor}", descriptors.concat());
            assert_eq!(method_type_names(&method).unwrap(), (names, name));
        }
    }

    #[test]
    fn any_text_is_split_without_loss_or_refused() {
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(2), 0);
        let alphabet: Vec<char> = "())[L;;IJV/.é\0".chars().collect();
        for _ in 0..20_000 {
            let tail = (0..random.usize(..7)).map(|_| alphabet[random.usize(..alphabet.len())]);
            let text: String = std::iter::once('(').chain(tail).collect();
            assert_eq!(type_name(&text), text);
            assert_eq!(type_name(&text[1..]) != text[1..], is_result(&text[1..]));
            if let Ok((parameters, returns)) = split_method(&text) {
                assert_eq!(format!("({}){returns}", parameters.concat()), text);
                assert!(!parameters.contains(&"V"));
                accepted += 1;
            }
        }
        assert!(accepted > 50);
    }

    #[test]
    fn odd_names_read_as_in_java() {
        assert_eq!(type_name("La/B$$Lambda.0x01;"), "a.B$$Lambda/0x01");
        assert_eq!(type_name("[La/B$$Lambda$1/4711;"), "a.B$$Lambda$1/4711[]");
        assert_eq!(type_name("La/1;"), "a.1");
        assert_eq!(type_name("Lp$q/1st;"), "p$q.1st");
        for malformed in ["", "[", "[V", "L;", "La", "La;b;", "II"] {
            assert_eq!(type_name(malformed), malformed);
        }
    }
}
