//! A session that is resumed may write its past again, under the same ids or under new ones.

use std::collections::HashSet;

use crate::model::run::json::Json;
use crate::model::{TextHash, text_hash};

/// With its time, this much of a block tells it from the others.
const TELLING_BYTES: usize = 80;

#[derive(Default)]
pub struct Replays {
    seen: HashSet<TextHash>,
    latest_time: String,
    is_under_way: bool,
}

impl Replays {
    pub fn is_known(&mut self, record: &Json) -> bool {
        let id = record.get("uuid").as_str().filter(|id| !id.is_empty());
        let is_known = id.is_some_and(|id| !self.seen.insert(text_hash("", id)));
        let content = record.get("message").get("content");
        let Some(time) = record.get("timestamp").as_str().filter(|_| !content.is_null()) else {
            return is_known;
        };

        let blocks = if let Json::Array(blocks) = content {
            blocks.as_slice()
        } else {
            std::slice::from_ref(content)
        };
        // Two subagents may say the same at one moment.
        let place = [time, record.get("agentId").as_str().unwrap_or_default()].concat();
        let mut has_news = blocks.is_empty();
        for block in blocks {
            let fields =
                ["id", "tool_use_id", "text", "thinking"].into_iter().map(|key| block.get(key));
            let text = fields.chain([block]).find_map(Json::as_str).unwrap_or_default();
            let kind = if block.get("tool_use_id").is_null() { "" } else { "result" };
            has_news |= self.seen.insert(text_hash(
                &(place.clone() + kind),
                &text[..text.floor_char_boundary(TELLING_BYTES)],
            ));
        }
        // Where the clock is coarse, equal messages are equal in their time too. A replay goes back.
        self.is_under_way =
            is_known || !has_news && (self.is_under_way || time < self.latest_time.as_str());
        if time > self.latest_time.as_str() {
            time.clone_into(&mut self.latest_time);
        }
        self.is_under_way
    }
}
