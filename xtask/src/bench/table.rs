//! Results as a Markdown table that also reads well in a terminal.

/// The first row is the heading. The first column is aligned left, and the others right.
pub fn format_markdown(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).fold(3, |width, cell| cell.len().max(width))
    };
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = widths.iter().enumerate().map(|(column, &width)| {
            let cell = row.get(column).map_or("", String::as_str);
            if column == 0 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "))
    };
    let mut rule: Vec<_> = widths.iter().map(|width| "-".repeat(width - 1) + ":").collect();
    rule[0] = "-".repeat(widths[0]);
    [&rows[0], &rule].into_iter().chain(&rows[1..]).map(line).collect()
}

/// `None` if there are no ratios.
pub fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = ratios.map(f64::ln).collect();
    (!logarithms.is_empty())
        .then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

pub fn format_milliseconds(seconds: f64) -> String {
    format!("{:.1}", seconds * 1e3)
}

pub fn format_ratio(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.2}x"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::strings;

    #[test]
    fn short_rows_are_padded() {
        let table = format_markdown(&[
            strings(&["Kernel", "Lory"]),
            strings(&["a", "2x"]),
            strings(&["b"]),
        ]);
        assert_eq!(
            table,
            "| Kernel | Lory |\n| ------ | ---: |\n| a      |   2x |\n| b      |      |\n"
        );
    }

    #[test]
    fn a_slowdown_cancels_an_equal_speedup() {
        assert_eq!(format_ratio(geometric_mean([8.0, 0.125, 27.0].into_iter())), "3.00x");
        assert_eq!(format_ratio(geometric_mean(std::iter::empty())), "-");
    }
}
