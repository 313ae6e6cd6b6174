use serde_json::json;

use super::Ui;
use crate::client::error::Result;
use crate::model::api::VERSION;

pub fn run(ui: &Ui) -> Result<()> {
    ui.report(&json!({"version": VERSION}), |_| format!("ctx {VERSION}\n"))
}
