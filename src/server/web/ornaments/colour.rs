//! Code as HTML, with a class for each of a few kinds of word.

use std::sync::LazyLock;

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::server::web::escape::exact;

/// A grammar's cost grows faster than a line's length, so a longer line is left plain.
const MAX_LINE_BYTES: usize = 500;

/// Each grammar is unpacked when it is first used.
static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first that fits the innermost scope wins.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "code-comment"),
        ("meta.diff.range meta.diff.header markup.heading", "code-constant"),
        ("markup.inserted", "code-inserted"),
        ("markup.deleted", "code-deleted"),
        ("entity.name.tag meta.mapping.key support.type.property-name", "code-key"),
        ("string", "code-string"),
        ("keyword storage", "code-keyword"),
        ("constant variable.language support.constant entity.other", "code-constant"),
        ("entity.name support.function support.type support.class variable.function", "code-name"),
    ];
    let scopes = classes.into_iter().flat_map(|(names, class)| {
        names.split(' ').map(move |name| (Scope::new(name).expect("a valid scope"), class))
    });
    scopes.collect()
});

/// `None` if the language is unknown, or once the time for it `is_over`.
pub fn coloured(language: &str, code: &str, is_over: impl Fn() -> bool) -> Option<String> {
    let mut parser = ParseState::new(GRAMMARS.find_syntax_by_token(usual_name(language))?);
    let (mut scopes, mut runs) = (ScopeStack::new(), Vec::<(Option<&str>, String)>::new());
    let mut add = |class, text: &str| match runs.last_mut() {
        Some((last, run)) if *last == class || text.trim_matches(' ').is_empty() => *run += text,
        _ => runs.push((class, text.to_owned())),
    };
    for line in code.split_inclusive('\n') {
        if is_over() {
            return None;
        } else if line.len() > MAX_LINE_BYTES {
            add(None, line);
            continue;
        }
        let changes = parser.parse_line(line, &GRAMMARS).ok()?;
        for (part, change) in ScopeRangeIterator::new(&changes, line) {
            scopes.apply(change).ok()?;
            if !part.is_empty() {
                add(class_of(scopes.as_slice()), line.get(part)?);
            }
        }
    }
    let written = |(class, text): &(Option<&str>, String)| match class {
        Some(class) => format!("<span class=\"{class}\">{}</span>", exact(text)),
        None => exact(text),
    };
    Some(runs.iter().map(written).collect())
}

fn class_of(scopes: &[Scope]) -> Option<&'static str> {
    let class = |scope: &Scope| CLASSES.iter().find(|(known, _)| known.is_prefix_of(*scope));
    let mut classes = scopes.iter().rev().take(8).filter_map(class).map(|(_, class)| *class);
    // A key in JSON is a string as well.
    match (classes.next()?, classes.next()) {
        ("code-string", Some("code-key")) => Some("code-key"),
        (innermost, _) => Some(innermost),
    }
}

/// The grammars know a language by its name and by its files' endings, but not by these.
fn usual_name(language: &str) -> &str {
    match language {
        "shell" | "shellscript" => "bash",
        "golang" => "go",
        "json5" | "jsonc" | "jsonl" | "ndjson" => "json",
        "containerfile" | "docker" => "dockerfile",
        "jsx" => "tsx",
        "cjs" | "mjs" | "node" => "js",
        "csharp" => "cs",
        "mysql" | "postgres" | "postgresql" | "psql" | "sqlite" => "sql",
        "objc" => "objective-c",
        "python3" => "python",
        "mdx" => "markdown",
        "protobuf" => "proto",
        other => other,
    }
}
