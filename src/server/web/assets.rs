//! The files that pages load, built into the program.

use std::sync::LazyLock;

use actix_web::http::header;
use actix_web::{HttpResponse, get};

use crate::server::secret;

const STYLE: &str = concat!(
    include_str!("../../../assets/base.css"),
    include_str!("../../../assets/page.css"),
    include_str!("../../../assets/changes.css"),
    include_str!("../../../assets/editing.css"),
    include_str!("../../../assets/grid.css"),
    include_str!("../../../assets/weeks.css"),
);
const ICON: &str = include_str!("../../../assets/icon.svg");

/// Goes into the assets' URLs, so that browsers may keep them for good.
pub fn version() -> &'static str {
    static DIGEST: LazyLock<String> = LazyLock::new(|| secret::digest(&[STYLE, ICON].concat()));
    &DIGEST[..12]
}

#[get("/assets/style.css")]
pub async fn style() -> HttpResponse {
    lasting("text/css; charset=utf-8", STYLE)
}

#[get("/assets/icon.svg")]
pub async fn icon() -> HttpResponse {
    lasting("image/svg+xml", ICON)
}

fn lasting(media_type: &str, body: &'static str) -> HttpResponse {
    let keep = (header::CACHE_CONTROL, "public, max-age=31536000, immutable");
    HttpResponse::Ok().content_type(media_type).insert_header(keep).body(body)
}
