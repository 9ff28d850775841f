//! What must be known of a helper class before the JVM is given it.

use super::bytecode::Pool;
use super::bytecode::flow::u16_at;

/// How the descriptors begin of the annotations that HotSpot obeys in the boot loader's classes.
const INTERNAL_ANNOTATIONS: [&str; 8] = [
    "Ljdk/internal/",
    "Ljava/lang/invoke/LambdaForm$",
    "Ljava/lang/invoke/DontInline;",
    "Ljava/lang/invoke/ForceInline;",
    "Ljava/lang/invoke/InjectedProfile;",
    "Ljava/lang/invoke/Stable;",
    "Lsun/misc/Contended;",
    "Lsun/reflect/CallerSensitive;",
];

/// Every name has slashes.
pub(crate) struct Outline<'b> {
    pub(crate) bytes: &'b [u8],
    pub(crate) name: String,
    supertypes: Vec<String>,
    /// The classes in its constant pool, with the element in place of an array.
    pub(crate) named: Vec<String>,
    /// The descriptor of an annotation of the JDK's own that it may bear.
    pub(crate) internal_annotation: Option<String>,
}

impl<'b> Outline<'b> {
    pub(crate) fn read(bytes: &'b [u8]) -> Option<Self> {
        let count = u16_at(bytes.strip_prefix(b"\xca\xfe\xba\xbe")?, 4)?;
        let (pool, body) = Pool::take(bytes.get(10..)?, count.into());
        let class_at = |at| Some(pool.class(u16_at(body, at)?)?.into_owned());
        let interfaces = (0..usize::from(u16_at(body, 6)?)).map(|index| 8 + 2 * index);
        let supertypes = [4].into_iter().chain(interfaces).map(class_at).collect::<Option<_>>()?;

        let mut named = Vec::new();
        for class in pool.entries().iter().filter(|entry| entry.first() == Some(&7)) {
            named.extend(element(&pool.text(u16_at(class, 1)?)?).map(String::from));
        }
        let texts = || (0..count).filter_map(|index| pool.text(index));
        let is_annotated = texts().any(|text| text == "RuntimeVisibleAnnotations");
        let internal_annotation = texts()
            .find(|text| is_annotated && INTERNAL_ANNOTATIONS.iter().any(|it| text.starts_with(it)))
            .map(String::from);
        Some(Self { bytes, name: class_at(2)?, supertypes, named, internal_annotation })
    }
}

/// The class that a name or an array's descriptor is about. An array of primitives has none.
fn element(name: &str) -> Option<&str> {
    match name.starts_with('[') {
        true => name.trim_start_matches('[').strip_prefix('L')?.strip_suffix(';'),
        false => Some(name),
    }
}

/// Each class after its supertypes, and otherwise from last to first. `None` if they form a circle.
pub(crate) fn in_order<'o, 'b>(classes: &'o [Outline<'b>]) -> Option<Vec<&'o Outline<'b>>> {
    let (mut waiting, mut ordered) = (Vec::from_iter(classes), Vec::new());
    while !waiting.is_empty() {
        let is_waiting = |name: &String| waiting.iter().any(|class| class.name == *name);
        let ready = waiting.iter().rposition(|class| !class.supertypes.iter().any(is_waiting))?;
        ordered.push(waiting.remove(ready));
    }
    Some(ordered)
}
