//! How frames are spelled in a report.

use std::io;

// No Java name begins with a bracket.
pub(super) const OVERFLOW: &str = "[overflow]";
pub(crate) const TRUNCATED: &str = "[truncated]";
pub(crate) const UNKNOWN: &str = "[unknown]";
pub(crate) const NO_FRAMES: &str = "[no_frames]";

pub(crate) fn method(class: &str, name: &str) -> String {
    format!("{}.{name}", stable(class))
}

/// A class's name without what differs from run to run: a hidden class's address, and a lambda's
/// serial number.
pub(super) fn stable(name: &str) -> String {
    let element = name.trim_end_matches("[]");
    let Some((visible, _address)) = element.split_once('/') else { return name.to_owned() };
    let unnumbered = visible.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('$');
    let base = unnumbered.filter(|base| base.ends_with("$$Lambda")).unwrap_or(visible);
    format!("{base}{}", &name[element.len()..])
}

/// What would end a frame, a stack or a line, start a comment, or not be shown faithfully.
fn needs_escape(c: char) -> bool {
    c.is_control()
        || c.is_whitespace()
        || matches!(c, ';' | '#' | '\\' | '\u{fffe}' | '\u{ffff}')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes a frame of a collapsed stack. Different names stay different.
pub(super) fn write_escaped(out: &mut (impl io::Write + ?Sized), mut name: &str) -> io::Result<()> {
    while let Some((at, c)) = name.char_indices().find(|&(_, c)| needs_escape(c)) {
        write!(out, "{}\\u{:04x}", &name[..at], u32::from(c))?;
        name = &name[at + c.len_utf8()..];
    }
    out.write_all(name.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_generated_parts_of_names_are_removed() {
        for (name, expected) in [
            ("a.B$$Lambda$12/1831932724", "a.B$$Lambda"),
            ("java.lang.invoke.LambdaForm$MH/42", "java.lang.invoke.LambdaForm$MH"),
            ("B$$Lambda$1/0x0000000840060840", "B$$Lambda"),
            ("a.B$$Lambda$7/0x00007f10c4000a08[][]", "a.B$$Lambda[][]"),
            ("a.B$$Lambda/0x000000080100", "a.B$$Lambda"),
            ("a.B$1/0x000000080100", "a.B$1"),
            ("a.B$$Lambda$1", "a.B$$Lambda$1"),
            ("int[]", "int[]"),
        ] {
            assert_eq!(stable(name), expected);
        }
    }

    #[test]
    fn separators_are_escaped() {
        let mut out = Vec::new();
        write_escaped(&mut out, "#a;b\n\0 1\\😀<init>").unwrap();
        let expected = r"\u0023a\u003bb\u000a\u0000\u00201\u005c😀<init>";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
