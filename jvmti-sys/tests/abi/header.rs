//! Lists the names in a header. It shares nothing with the generator, so it notices an omission.

#[derive(Default)]
pub(crate) struct Header {
    /// `struct` or `union`, the name, and the fields.
    pub(crate) records: Vec<(String, String, Vec<String>)>,
    /// The records that can be named without `struct` or `union`.
    pub(crate) typedefs: Vec<String>,
    pub(crate) enums: Vec<String>,
    pub(crate) constants: Vec<String>,
    pub(crate) capabilities: Vec<String>,
}

impl Header {
    pub(crate) fn parse(text: &str) -> Self {
        let code = c_code(text);
        let mut header = Self::default();
        let mut rest = code.as_str();
        // Without the C++ parts, every pair of braces is a definition, and none is nested.
        while let Some((before, after)) = rest.split_once('{') {
            let (body, after) = after.split_once('}').unwrap();
            let (alias, after) = after.split_once(';').unwrap();
            rest = after;
            let head = before.rsplit(';').next().unwrap();
            let mut head = words(head).filter(|&word| word != "typedef");
            let (kind, tag) = (head.next().unwrap(), head.next());
            let alias = words(alias).next();

            if kind == "enum" {
                header.enums.extend(alias.map(str::to_owned));
                let names = body.split(',').filter_map(|item| words(item).next());
                header.constants.extend(names.map(str::to_owned));
                continue;
            }
            let mut fields = Vec::new();
            if alias == Some("jvmtiCapabilities") {
                let names = words(body).filter(|word| word.starts_with("can_"));
                header.capabilities.extend(names.map(str::to_owned));
            } else {
                fields.extend(body.split(';').filter_map(field_name));
            }
            let mut name = tag.or(alias).unwrap().to_owned();
            // Older headers say `typedef struct _name name`, and newer ones drop the underscore.
            let bare = name.trim_start_matches('_').to_owned();
            if tag.is_none() || code.contains(&format!("{name} {bare};")) {
                name = bare;
                header.typedefs.push(name.clone());
            }
            header.records.push((kind.to_owned(), name, fields));
        }
        header
    }
}

/// The name in `jint count`, `char message[50]` or `jvmtiError (JNICALL *Name) (…)`.
fn field_name(declaration: &str) -> Option<String> {
    let declarator = declaration.split([')', '[']).next()?;
    words(declarator).last().map(str::to_owned)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Drops comments, preprocessor lines, and what only C++ sees.
fn c_code(text: &str) -> String {
    let uncommented: String =
        text.split("*/").map(|part| part.split("/*").next().unwrap()).collect();
    let mut in_cpp = false;
    let lines = uncommented.lines().filter(|line| {
        if line.starts_with('#') {
            in_cpp = line.starts_with("#ifdef __cplusplus");
        }
        !in_cpp && !line.starts_with('#')
    });
    lines.collect::<Vec<_>>().join("\n")
}
