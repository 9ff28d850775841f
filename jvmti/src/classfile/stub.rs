//! A class that is there only to be linked.

/// A class with one native method, `m`. The class's name and that method's parameters spell `unique`.
pub(crate) fn with_new_signature(unique: u64) -> Vec<u8> {
    let parameters = (0..u64::BITS).map(|bit| if unique >> bit & 1 == 0 { 'F' } else { 'D' });
    let (name, descriptor) =
        (format!("JvmtiExit{unique:x}"), format!("({})V", String::from_iter(parameters)));
    // The version is 52, and four texts are followed by the two classes that they name.
    let mut bytes = vec![0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 52, 0, 7];
    for text in [&name, "java/lang/Object", "m", &descriptor] {
        bytes.extend([1, 0, text.len() as u8].into_iter().chain(text.bytes()));
    }
    bytes.extend([7, 0, 1, 7, 0, 2]);
    // It is final and synthetic, and its method is private, static and native.
    let (class, method) = ([0x1030, 5, 6, 0, 0, 1], [0x010a, 3, 4, 0]);
    bytes.extend(class.into_iter().chain(method).chain([0]).flat_map(u16::to_be_bytes));
    bytes
}
