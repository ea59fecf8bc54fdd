//! The one parser behind `LORY_OPTIONS`, the host's command line and pass parameters.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Options, Row, TABLE};

/// What the names begin with. A setting may leave it out.
pub const PREFIXES: [&str; 2] = ["lory-", "polly-"];

fn lock_arguments() -> MutexGuard<'static, Vec<String>> {
    static ARGUMENTS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    ARGUMENTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Records a setting from the host's command line.
pub fn record_argument(setting: String) {
    lock_arguments().push(setting);
}

/// A name without its prefix, which leaves nothing of `polly` itself.
fn strip_prefix(name: &str) -> &str {
    name.split_once('-').map_or("", |(_, stem)| stem)
}

/// `lory` may stand for `polly`, but not the reverse, since Polly has a `-polly-report` of its own.
fn find_option(name: &str) -> Option<&'static Row> {
    let has_lory_prefix = name.split('-').next() == Some("lory");
    let short = if has_lory_prefix { strip_prefix(name) } else { name };
    TABLE.iter().find(|row| row.name == name || strip_prefix(row.name) == short && !name.is_empty())
}

/// Suggests the option within edit distance 1 of `name`. Empty if there is none.
fn suggest_option(name: &str) -> String {
    let distance = |row: &&Row| {
        let pairs = [
            (row.name, name),
            (strip_prefix(row.name), name),
            (strip_prefix(row.name), strip_prefix(name)),
        ];
        let spelled = pairs.into_iter().filter(|(known, _)| !known.is_empty());
        spelled.map(|(known, given)| strsim::osa_distance(known, given)).min()
    };
    let nearest = TABLE.iter().min_by_key(distance).filter(|row| distance(row) <= Some(1));
    nearest.map(|row| format!(" (did you mean -{}?)", row.name)).unwrap_or_default()
}

/// Splits `LORY_OPTIONS` at white space outside quotes, and removes the quotes. Backslashes are
/// kept, since regular expressions need them.
fn split_words(text: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut open_quote) = (Vec::new(), String::new(), None);
    for character in text.chars() {
        match (open_quote, character) {
            (Some(quote), _) if quote == character => open_quote = None,
            (None, '"' | '\'') => open_quote = Some(character),
            (None, _) if character.is_whitespace() => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    if let Some(quote) = open_quote {
        return Err(format!("LORY_OPTIONS has an unmatched {quote}"));
    }
    Ok(words.into_iter().chain([word]).filter(|word| !word.is_empty()).collect())
}

impl Options {
    /// Applies `LORY_OPTIONS`, then the command line, then a pass's parameters, which semicolons
    /// separate. Returns a warning for each of Polly's options that was ignored.
    pub fn configure(&mut self, parameters: &str) -> Result<Vec<String>, String> {
        let environment = std::env::var_os("LORY_OPTIONS").unwrap_or_default();
        let environment = split_words(&environment.to_string_lossy())?;
        let arguments = lock_arguments().clone();
        let settings = environment.iter().chain(&arguments).map(String::as_str);
        self.apply(settings.chain(parameters.split_terminator(';')))
    }

    /// A setting is `name`, `no-name` or `name=value`, after any dashes.
    fn apply<'a>(
        &mut self,
        settings: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<String>, String> {
        let mut ignored = Vec::new();
        for setting in settings.map(|setting| setting.trim_start_matches('-')) {
            let (name, value) = match (setting.split_once('='), setting.strip_prefix("no-")) {
                (Some((name, value)), _) => (name, Some(value)),
                (None, Some(name)) => (name, Some("false")),
                (None, None) => (setting, None),
            };
            match find_option(name) {
                Some(row) => self.set(row, value)?,
                None if name.starts_with("polly-") => {
                    ignored
                        .push(format!("Polly's option -{name} is ignored{}", suggest_option(name)));
                }
                None => {
                    let names: Vec<_> = TABLE.iter().map(|row| row.name).collect();
                    let (names, guess) = (names.join(", -"), suggest_option(name));
                    return Err(format!(
                        "unknown option '{name}'{guess}; the options are -{names}"
                    ));
                }
            }
        }
        Ok(ignored)
    }

    fn set(&mut self, row: &Row, value: Option<&str>) -> Result<(), String> {
        let name = row.name;
        let value = value.or(row.is_flag.then_some("true"));
        let value = value.ok_or_else(|| format!("option -{name} needs a value"))?;
        (row.set)(self, value)
            .map_err(|expected| format!("bad value '{value}' for -{name}: expected {expected}"))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Granularity;
    use super::*;

    fn parse(settings: &str) -> Result<Options, String> {
        let mut options = Options::default();
        options.apply(settings.split(' ')).map(|_| options)
    }

    #[test]
    fn every_spelling_works_and_the_last_wins() {
        for settings in ["-lory-force", "--lory-force=1", "force", "no-force force=TRUE"] {
            assert!(parse(settings).unwrap().force, "{settings}");
        }
        assert!(parse("-lory-parallel").unwrap().parallel && !parse("-lory=0").unwrap().enabled);
        assert!(!parse("force no-force").unwrap().force);
        assert_eq!(parse("stmt-granularity=bb").unwrap().granularity, Granularity::BasicBlock);
    }

    #[test]
    fn lists_accumulate() {
        let sizes = parse("tile-sizes=4,8 tile-sizes=16").unwrap().tile_sizes;
        assert_eq!(sizes.iter().map(|size| size.get()).collect::<Vec<_>>(), [4, 8, 16]);
        let options = parse("only-func=^gemm,^lu$ ignore-func=slow").unwrap();
        let selected = ["gemm_nt", "lu", "lud", "gemm_slow"].map(|name| options.selects(name));
        assert_eq!(selected, [true, true, false, false]);
    }

    #[test]
    fn commas_inside_a_regular_expression_do_not_split_it() {
        let options = parse(r"only-func=^a{1,2}$,^[],(]x$,^(p|q,r)$,^\(,^z$").unwrap();
        assert_eq!(options.only_functions.len(), 5);
        let selected = ["aa", "aaa", ",x", "q,r", "(", "z"].map(|name| options.selects(name));
        assert_eq!(selected, [true, false, true, true, true, true]);
    }

    #[test]
    fn quotes_group_words_and_are_removed() {
        let words = split_words(r#" force  only-func='^a b\d' "ignore-func=it's" "#).unwrap();
        assert_eq!(words, ["force", r"only-func=^a b\d", "ignore-func=it's"]);
        assert_eq!(split_words("only-func='a").unwrap_err(), "LORY_OPTIONS has an unmatched '");
    }

    #[test]
    fn errors_name_the_cause_and_the_choices() {
        for (settings, expected) in [
            ("-lory-fast", "unknown option 'lory-fast'; the options are -polly, "),
            ("-lory-reprot", "'lory-reprot' (did you mean -lory-report?); the options are"),
            ("max-ops", "option -lory-max-ops needs a value"),
            ("stmt-granularity=x", "expected one of bb, scalar-indep, store"),
            ("tile-sizes=4,0", "bad value '4,0' for -polly-tile-sizes: expected an integer from 1"),
            ("vector-bytes=24", "expected one of 0, 8, 16, 32, 64"),
            ("print-after=tiling", "expected one of frontend, "),
            ("only-func=(", "expected a regular expression"),
        ] {
            let error = parse(settings).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn other_polly_options_are_ignored() {
        let settings = ["-polly-vectorizer=stripmine", "-polly-paralel"];
        let expected = [
            "Polly's option -polly-vectorizer is ignored",
            "Polly's option -polly-paralel is ignored (did you mean -polly-parallel?)",
        ];
        assert_eq!(Options::default().apply(settings.into_iter()).unwrap(), expected);
    }

    #[test]
    fn the_manual_lists_every_option() {
        let manual = include_str!("../../docs/options.md");
        for row in TABLE {
            let is_listed =
                ["`", "="].iter().any(|end| manual.contains(&format!("| `-{}{end}", row.name)));
            assert!(is_listed, "docs/options.md lacks -{}", row.name);
        }
    }

    #[test]
    fn short_names_are_unambiguous() {
        for row in TABLE {
            let short = row.name.split_once('-').map_or(row.name, |(_, short)| short);
            assert_eq!(find_option(short).unwrap().name, row.name);
        }
    }
}
