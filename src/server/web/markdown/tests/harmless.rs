//! What must hold of any text's HTML, as a browser parses it. The fuzz target for prose uses it too.

use scraper::node::Element;
use scraper::{ElementRef, Html};

use crate::model::api::Picture;
use crate::model::link::Resolver;
use crate::model::page::Page;
use crate::model::picture::Reference;
use crate::server::web::links::Links;
use crate::server::web::markdown::{Removed, RenderedSection, Targets, links, pictures, render};

const ELEMENTS: &str = "a abbr b blockquote br caption cite code dd del details dfn dl dt em \
    figcaption figure h2 h3 h4 h5 h6 hr i img input ins kbd li mark ol p pre q s samp small span \
    strong sub summary sup table tbody td tfoot th thead tr u ul var wbr";
const PLAIN_ATTRIBUTES: &str =
    "alt aria-label checked colspan disabled height loading open rel rowspan start title width";
const CLASSES: &str =
    "alert aside block center dead diagram footnote gone image left link picture right";

/// As the page `b.md` of a repo that also has `a.md` and `a.png`.
pub fn rendered(text: &str, removed: &Removed) -> Vec<RenderedSection> {
    let (to, other) = (Links { repo: "acme".into() }, "a.md".parse().unwrap());
    let blob = "a".repeat(40).parse().unwrap();
    let picture = Picture { path: "a.png".parse().unwrap(), blob, origin: None };
    let shown =
        [false, true].map(|it| (Reference::to("a.png", it).unwrap(), picture.clone())).into();
    let pages = Resolver::new([(&other, Vec::new())], &[]);
    let page = Page::parse(text);
    links(&page);
    pictures(&page);
    let targets = Targets { links: &to, from: "b.md", pages, pictures: &shown };
    render(&page, page.head_span.end, &targets, removed)
}

/// Nothing runs, loads from elsewhere, passes for ours, or reaches outside its own section.
pub fn assert_harmless(text: &str) {
    let parts = rendered(text, &Removed { spans: vec![3..9, 20..30], focus: Some(4) });
    let boxes = Vec::from_iter(parts.iter().flat_map(|part| [&part.heading_html, &part.html]));
    let html = String::from_iter(boxes.iter().map(|html| format!("<div>{html}</div>")));
    let document = Html::parse_document(&format!("<!doctype html><body>{html}end"));
    let body = document.root_element().child_elements().last().unwrap();
    assert_eq!(body.children().count(), boxes.len() + 1, "{html}");
    assert_eq!(body.last_child().unwrap().value().as_text().map(|it| &**it), Some("end"), "{html}");
    // The editor's preview finds links by these characters.
    assert_eq!(
        html.matches("<a ").count(),
        html.matches("</a>").count() - html.matches("<a>").count(),
        "{html}"
    );
    let within = body.children().flat_map(|one| one.descendants().skip(1));
    for node in within {
        assert!(!node.value().is_comment(), "{html}");
        if let Some(element) = ElementRef::wrap(node) {
            assert!(is_harmless(element.value()), "{:?} in {html}", element.value());
        }
    }
}

fn is_harmless(element: &Element) -> bool {
    let is_among = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    let starts =
        |value: &str, starts: &[&str]| starts.iter().any(|it| value.to_lowercase().starts_with(it));
    let is_fine = |(name, value): (&str, &str)| match name {
        "href" => starts(
            value,
            &[
                "#",
                "/r/acme/pages/",
                "/r/acme/pictures/",
                "/r/acme/runs/",
                "https://",
                "http://",
                "mailto:",
            ],
        ),
        "src" if element.attr("class") == Some("picture") => {
            starts(value, &["/r/acme/pictures/a.png?"])
        }
        "src" => value.starts_with("data:image/svg+xml;base64,") && value.len() > 1000,
        // The notice is that of a page with too much markup.
        "class" => {
            value == "notice edited" && element.name() == "p"
                || value
                    .split(' ')
                    .all(|it| is_among(CLASSES, it) || starts(it, &["alert-", "code-"]))
        }
        "id" => value == "s" || value == "removed" || starts(value, &["s-", "s_", "fn-"]),
        "tabindex" => value == "0",
        "type" if element.name() == "ol" => is_among("a A i I", value),
        "type" => value == "checkbox" && element.attr("disabled").is_some(),
        _ => is_among(PLAIN_ATTRIBUTES, name),
    };
    is_among(ELEMENTS, element.name()) && element.attrs().all(is_fine)
}
