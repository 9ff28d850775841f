//! The classes that the binding makes for itself.

/// The start of a class file of version 52. Its pool has the `texts`, a class for each of the first
/// `classes` of them, and the `pairs`: a tag with two indices.
fn with_pool(texts: &[&str], classes: u8, pairs: &[(u8, u8, u8)]) -> Vec<u8> {
    let count = 1 + texts.len() as u8 + classes + pairs.len() as u8;
    let mut bytes = vec![0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 52, 0, count];
    for text in texts {
        bytes.extend([1, 0, text.len() as u8].into_iter().chain(text.bytes()));
    }
    bytes.extend((1..=classes).flat_map(|name| [7, 0, name]));
    bytes.extend(pairs.iter().flat_map(|&(tag, first, second)| [tag, 0, first, 0, second]));
    bytes
}

/// A class with one native method, `m`. The class's name and that method's parameters spell `unique`.
pub(crate) fn with_new_signature(unique: u64) -> Vec<u8> {
    let parameters = (0..u64::BITS).map(|bit| if unique >> bit & 1 == 0 { 'F' } else { 'D' });
    let (name, descriptor) =
        (format!("JvmtiExit{unique:x}"), format!("({})V", String::from_iter(parameters)));
    let mut bytes = with_pool(&[&name, "java/lang/Object", "m", &descriptor], 2, &[]);
    // It is final and synthetic, and its method is private, static and native.
    let (class, method) = ([0x1030, 5, 6, 0, 0, 1], [0x010a, 3, 4, 0]);
    bytes.extend(class.into_iter().chain(method).chain([0]).flat_map(u16::to_be_bytes));
    bytes
}

/// A `Runnable` with no constructor, whose `run` is native. Its name spells `unique`.
pub(crate) fn native_runnable(unique: u64) -> Vec<u8> {
    let name = format!("JvmtiExit{unique:x}");
    let mut bytes =
        with_pool(&[&name, "java/lang/Object", "java/lang/Runnable", "run", "()V"], 3, &[]);
    // It is final and synthetic, and its method is public and native.
    let (class, method) = ([0x1030, 6, 7, 1, 8, 0, 1], [0x0101, 4, 5, 0]);
    bytes.extend(class.into_iter().chain(method).chain([0]).flat_map(u16::to_be_bytes));
    bytes
}

/// A class loader whose parent is the boot loader and that finds nothing itself. Its static field
/// `taken` holds a `ConcurrentHashMap`.
pub(crate) fn empty_loader(name: &str) -> Vec<u8> {
    let texts = [
        name,
        "java/lang/ClassLoader",
        "java/util/concurrent/ConcurrentHashMap",
        "taken",
        "Ljava/util/Map;",
        "<clinit>",
        "<init>",
        "()V",
        "(Ljava/lang/ClassLoader;)V",
        "Code",
    ];
    // 11 to 13 are the classes, and 14 to 16 the names and types of the members 17 to 19: the field,
    // the map's constructor and the superclass's.
    let pairs = [(12, 4, 5), (12, 7, 8), (12, 7, 9), (9, 11, 14), (10, 13, 15), (10, 12, 16)];
    let mut bytes = with_pool(&texts, 3, &pairs);
    // It is final and synthetic, and its field is private, static and final.
    let (class, field, methods) = ([0x1030, 11, 12, 0], [1, 0x001a, 4, 5, 0], [2]);
    bytes.extend(class.into_iter().chain(field).chain(methods).flat_map(u16::to_be_bytes));
    // `static { taken = new ConcurrentHashMap(); }`, and a private constructor: `super(null)`.
    let initialiser: &[u8] = &[0xbb, 0, 13, 0x59, 0xb7, 0, 18, 0xb3, 0, 17, 0xb1];
    let constructor: &[u8] = &[0x2a, 0x01, 0xb7, 0, 19, 0xb1];
    for (flags, name, code) in [(0x0008, 6, initialiser), (0x0002, 7, constructor)] {
        let len = code.len() as u16;
        let header = [flags, name, 8, 1, 10, 0, 12 + len, 2, 1, 0, len];
        bytes.extend(header.into_iter().flat_map(u16::to_be_bytes));
        bytes.extend(code.iter().chain(&[0; 4]));
    }
    bytes.extend([0; 2]);
    bytes
}
