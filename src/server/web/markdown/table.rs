//! A table's tags. The parser's own writer would align by `style`, which the content policy forbids.

use pulldown_cmark::{Alignment, CowStr, Event, Tag, TagEnd};

#[derive(Default)]
pub struct Table {
    columns: Vec<Alignment>,
    column: usize,
    is_in_head: bool,
}

impl Table {
    /// `None` if the event is no part of a table.
    pub fn tag(&mut self, event: &Event) -> Option<CowStr<'static>> {
        let cell = if self.is_in_head { "th" } else { "td" };
        let tag = match event {
            Event::Start(Tag::Table(columns)) => {
                *self = Self { columns: columns.clone(), column: 0, is_in_head: true };
                "<table tabindex=\"0\">"
            }
            Event::Start(Tag::TableHead) => "<thead><tr>",
            Event::End(TagEnd::TableHead) => {
                self.is_in_head = false;
                "</tr></thead><tbody>\n"
            }
            Event::Start(Tag::TableRow) => {
                self.column = 0;
                "<tr>"
            }
            Event::Start(Tag::TableCell) => {
                self.column += 1;
                let class = match self.columns.get(self.column - 1) {
                    Some(Alignment::Left) => " class=\"left\"",
                    Some(Alignment::Center) => " class=\"center\"",
                    Some(Alignment::Right) => " class=\"right\"",
                    _ => "",
                };
                return Some(["<", cell, class, ">"].concat().into());
            }
            Event::End(TagEnd::TableCell) if self.is_in_head => "</th>",
            Event::End(TagEnd::TableCell) => "</td>",
            Event::End(TagEnd::TableRow) => "</tr>\n",
            Event::End(TagEnd::Table) => "</tbody></table>\n",
            _ => return None,
        };
        Some(tag.into())
    }
}
