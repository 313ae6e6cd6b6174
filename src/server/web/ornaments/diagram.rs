//! A Mermaid diagram as an `img`. Inside one, a browser lets an SVG run nothing and load nothing.

use std::sync::LazyLock;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use merman::svg::{RenderResourcePolicy, ResourceLimitId};
use merman::{
    MermaidEngine, OperationControl, ParseOptions, RenderError, Renderer, SourcePresentationConfig,
    SvgEnvironment, SvgRequest,
};
use serde_json::json;

/// The items are nodes, edges, messages and the like.
const LIMITS: [(ResourceLimitId, usize); 4] = [
    (ResourceLimitId::MaxModelItems, 1000),
    (ResourceLimitId::MaxModelNestingDepth, 16),
    (ResourceLimitId::MaxLayoutWorkUnits, 500_000),
    (ResourceLimitId::MaxSvgBytes, 512 << 10),
];
/// For what those limits do not foresee.
const LONGEST_WORK: Duration = Duration::from_secs(3);

/// An author's theme could have light lines, where the style sheet counts on dark ones.
static RENDERER: LazyLock<Renderer> = LazyLock::new(|| {
    let config = SourcePresentationConfig::from_value(json!({
        "theme": "default",
        "look": "classic",
        "layout": "dagre",
        // Labels that wrap less are less often cut off by a font that is wider than was measured.
        "flowchart": {"wrappingWidth": 200, "minNodeWidth": 0},
        "fontFamily": "Arial, Helvetica, sans-serif",
        "secure": [
            "secure", "securityLevel", "maxTextSize", "maxEdges",
            "theme", "themeCSS", "themeVariables", "look", "layout", "defaultRenderer",
        ],
    }));
    Renderer::new()
        .with_presentation_engine(MermaidEngine::new().with_site_config(config))
        .with_parse_options(ParseOptions::strict())
});

pub enum Fault {
    TooLarge,
    Other,
}

pub fn drawn(source: &str) -> Result<String, Fault> {
    let limited = |policy: RenderResourcePolicy, (id, most)| policy.with_limit(id, most);
    let policy = LIMITS.into_iter().try_fold(RenderResourcePolicy::constrained(), limited);
    let policy = policy.expect("limits that may be set");
    let environment = SvgEnvironment::deterministic().with_resource_policy(policy);
    let request = SvgRequest { environment, ..SvgRequest::default() };
    let renderer = RENDERER.clone().with_resource_policy(*policy.input_policy());
    // Mermaid refuses some lines that end in spaces, which no author can see.
    let source = Vec::from_iter(source.lines().map(str::trim_end)).join("\n");
    match renderer.render_svg_with(
        &source,
        request,
        OperationControl::new().with_deadline(LONGEST_WORK),
    ) {
        Ok(output) => image(output.svg()).ok_or(Fault::Other),
        Err(RenderError::ResourceLimitExceeded(_) | RenderError::Cancelled(_)) => {
            Err(Fault::TooLarge)
        }
        Err(_) => Err(Fault::Other),
    }
}

fn image(svg: &str) -> Option<String> {
    let view_box = svg.split_once("viewBox=\"")?.1.split_once('"')?.0;
    let mut size = view_box.split(' ').skip(2).map(|number| number.parse::<f64>().ok());
    let [width, height] = [size.next()??, size.next()??].map(|pixels| pixels.ceil() as u16);
    Some(format!(
        "<img src=\"data:image/svg+xml;base64,{}\" width=\"{width}\" height=\"{height}\" \
        alt=\"A diagram, whose source follows\">",
        STANDARD.encode(svg)
    ))
}
