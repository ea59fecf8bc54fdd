//! Speed-ups as an SVG bar chart, on a logarithmic axis that has `-O3` at 1x.

pub struct Group {
    pub name: String,
    pub lory: Option<f64>,
    pub polly: Option<f64>,
}

const WIDTH: f64 = 800.0;
const PLOT_LEFT: f64 = 240.0;
const PLOT_RIGHT: f64 = WIDTH - 50.0;
const PLOT_TOP: f64 = 72.0;
const GROUP_HEIGHT: f64 = 22.0;
const BAR_HEIGHT: f64 = 9.0;
const LORY_COLOR: &str = "#0b7285";
const POLLY_COLOR: &str = "#e8a33d";
const GRID_COLOR: &str = "#dde1e5";
const TEXT_COLOR: &str = "#24292f";

pub fn draw(caption: &str, groups: &[Group]) -> String {
    let powers = groups.iter().flat_map(|group| [group.lory, group.polly]).flatten().map(f64::log2);
    let (low, high) =
        (powers.clone().fold(-1.0, f64::min).floor(), powers.fold(1.0, f64::max).ceil());
    let x =
        |speedup: f64| PLOT_LEFT + (speedup.log2() - low) / (high - low) * (PLOT_RIGHT - PLOT_LEFT);
    let height = PLOT_TOP + GROUP_HEIGHT * groups.len() as f64 + 10.0;

    let mut shapes = vec![
        draw_rectangle(0.0, 0.0, WIDTH, height, "white"),
        draw_text(12.0, 22.0, "start", 14, caption),
    ];
    for (left, color, name) in [(12.0, LORY_COLOR, "Lory"), (80.0, POLLY_COLOR, "Polly")] {
        shapes.extend([
            draw_rectangle(left, 36.0, 12.0, 10.0, color),
            draw_text(left + 17.0, 45.0, "start", 12, name),
        ]);
    }
    for power in low as i32..=high as i32 {
        let speedup = 2f64.powi(power);
        let (label, color) = match power {
            0 => ("-O3".to_owned(), TEXT_COLOR),
            ..0 => (format!("1/{}x", speedup.recip()), GRID_COLOR),
            _ => (format!("{speedup}x"), GRID_COLOR),
        };
        shapes.push(draw_rectangle(
            x(speedup) - 0.5,
            PLOT_TOP - 4.0,
            1.0,
            height - PLOT_TOP - 4.0,
            color,
        ));
        shapes.push(draw_text(x(speedup), PLOT_TOP - 9.0, "middle", 11, &label));
    }
    for (index, group) in groups.iter().enumerate() {
        let top = PLOT_TOP + GROUP_HEIGHT * index as f64;
        shapes.push(draw_text(PLOT_LEFT - 12.0, top + 13.0, "end", 12, &group.name));
        for (speedup, top, color) in
            [(group.lory, top, LORY_COLOR), (group.polly, top + BAR_HEIGHT, POLLY_COLOR)]
        {
            let Some(speedup) = speedup else { continue };
            let (left, right) = (x(speedup.min(1.0)), x(speedup.max(1.0)));
            shapes.push(draw_rectangle(left, top, (right - left).max(1.0), BAR_HEIGHT, color));
            shapes.push(draw_text(right + 4.0, top + 8.0, "start", 9, &format!("{speedup:.2}")));
        }
    }
    let attributes =
        format!(r#"viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" fill="{TEXT_COLOR}""#);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {attributes}>\n{}\n</svg>\n",
        shapes.join("\n")
    )
}

fn draw_rectangle(x: f64, y: f64, width: f64, height: f64, color: &str) -> String {
    format!(
        r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{color}"/>"#
    )
}

fn draw_text(x: f64, y: f64, anchor: &str, size: u32, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!(
        r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" font-size="{size}">{words}</text>"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_grow_both_ways_from_the_baseline_and_names_stay_text() {
        let svg = draw("", &[Group { name: "a<b".into(), lory: Some(4.0), polly: Some(0.5) }]);
        assert!(svg.contains(&draw_rectangle(410.0, PLOT_TOP, 340.0, BAR_HEIGHT, LORY_COLOR)));
        assert!(svg.contains(&draw_rectangle(
            240.0,
            PLOT_TOP + BAR_HEIGHT,
            170.0,
            BAR_HEIGHT,
            POLLY_COLOR
        )));
        assert!(svg.contains(">a&lt;b<"));
    }
}
