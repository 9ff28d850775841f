//! Results as Markdown.

/// A table whose columns also line up in a terminal.
pub fn markdown(header: &[&str], rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        let cells = rows.iter().map(|row| row[column].chars().count());
        cells.fold(header[column].chars().count(), usize::max)
    };
    let widths: Vec<usize> = (0..header.len()).map(width).collect();
    let line = |cells: &[String]| {
        let cells = cells.iter().zip(&widths).map(|(cell, &width)| format!(" {cell:width$} |"));
        format!("|{}\n", cells.collect::<String>())
    };
    let header: Vec<String> = header.iter().map(ToString::to_string).collect();
    let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
    [&header, &rule].into_iter().chain(rows).map(|row| line(row)).collect()
}

/// A positive number with about three significant digits, and never an exponent.
pub fn three_digits(number: f64) -> String {
    match number {
        ..10.0 => format!("{number:.2}"),
        ..100.0 => format!("{number:.1}"),
        _ => format!("{number:.0}"),
    }
}

/// A cell's text, in bold if its figure is over the target.
pub fn against(target: Option<f64>, figure: f64, text: String) -> String {
    if target.is_some_and(|target| figure > target) { format!("**{text}**") } else { text }
}
