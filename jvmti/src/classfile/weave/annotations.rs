//! The annotations of a method, as its class file has them.

use super::reader::Reader;
use super::{MALFORMED, Result};
use crate::classfile::bytecode::Pool;
use crate::java::type_name;

/// Java allows no annotation inside one of its own type, so real ones nest only a few deep.
const DEEPEST: u8 = 32;

/// An annotation of a probed method, from [`Site::annotations`](crate::probe::Site::annotations).
///
/// It is read from the class file, so no class is loaded for it, and its own class need not exist.
///
/// ```
/// use jvmti::probe::{Element, Site};
///
/// /// `checkout`, for a method with `@Traced("checkout")`.
/// fn span_name(site: &Site) -> &str {
///     match site.annotation("com.shop.Traced").and_then(|it| it.get("value")) {
///         Some(Element::String(name)) => name,
///         _ => site.name(),
///     }
/// }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    class: String,
    elements: Vec<(String, Element)>,
}

/// A value in an [`Annotation`], which has an example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Element {
    /// A `boolean`.
    Boolean(bool),
    /// A `char`.
    Char(u16),
    /// A `byte`, a `short`, an `int` or a `long`.
    Integer(i64),
    /// A `float` or a `double`.
    Real(f64),
    /// A `String`.
    String(String),
    /// A class, by its name.
    Class(String),
    /// An enum's constant, by its name alone.
    Enum(String),
    /// Another annotation.
    Annotation(Annotation),
    /// An array, even where the source has one value without braces.
    Array(Vec<Element>),
}

impl Annotation {
    /// Its type, as in `com.shop.Traced`.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// The elements that the source gives, with their names. Defaults are in the annotation's own
    /// class, and are not among them.
    pub fn elements(&self) -> &[(String, Element)] {
        &self.elements
    }

    /// One of the [`elements`](Self::elements). One that the source gives without a name is `value`.
    pub fn get(&self, name: &str) -> Option<&Element> {
        self.elements.iter().find(|it| it.0 == name).map(|it| &it.1)
    }
}

/// Reads the body of a `RuntimeVisibleAnnotations` attribute.
pub(super) fn read(body: &[u8], pool: &Pool<'_>) -> Result<Vec<Annotation>> {
    Reader(body).list(|reader| annotation(reader, pool, 0))
}

fn text(reader: &mut Reader<'_>, pool: &Pool<'_>) -> Result<String> {
    Ok(pool.text(reader.u16()?).ok_or(MALFORMED)?.into_owned())
}

fn number<const N: usize>(reader: &mut Reader<'_>, pool: &Pool<'_>) -> Result<[u8; N]> {
    let entry = pool.entries().get(usize::from(reader.u16()?));
    entry.and_then(|entry| entry.get(1..)?.try_into().ok()).ok_or(MALFORMED)
}

fn annotation(reader: &mut Reader<'_>, pool: &Pool<'_>, depth: u8) -> Result<Annotation> {
    let class = type_name(&text(reader, pool)?);
    let elements = reader.list(|it| Ok((text(it, pool)?, element(it, pool, depth)?)))?;
    Ok(Annotation { class, elements })
}

fn element(reader: &mut Reader<'_>, pool: &Pool<'_>, depth: u8) -> Result<Element> {
    Ok(match reader.u8()? {
        _ if depth == DEEPEST => return Err(MALFORMED),
        b'Z' => Element::Boolean(number(reader, pool)? != [0; 4]),
        b'C' => Element::Char(i32::from_be_bytes(number(reader, pool)?) as u16),
        b'B' | b'S' | b'I' => Element::Integer(i32::from_be_bytes(number(reader, pool)?).into()),
        b'J' => Element::Integer(i64::from_be_bytes(number(reader, pool)?)),
        b'F' => Element::Real(f32::from_be_bytes(number(reader, pool)?).into()),
        b'D' => Element::Real(f64::from_be_bytes(number(reader, pool)?)),
        b's' => Element::String(text(reader, pool)?),
        b'c' => Element::Class(type_name(&text(reader, pool)?)),
        b'e' => {
            let _class = reader.u16()?;
            Element::Enum(text(reader, pool)?)
        }
        b'@' => Element::Annotation(annotation(reader, pool, depth + 1)?),
        b'[' => Element::Array(reader.list(|it| element(it, pool, depth + 1))?),
        _ => return Err(MALFORMED),
    })
}
