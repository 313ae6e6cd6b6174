use super::one_line;
use crate::model::api::PackSummary;

pub fn packs(packs: &[PackSummary]) -> String {
    if packs.is_empty() {
        return "No packs yet; 'ctx pack FILE' makes one.\n".into();
    }
    packs.iter().map(line).collect()
}

fn line(pack: &PackSummary) -> String {
    let model = if pack.model.is_empty() { "unknown".into() } else { one_line(&pack.model) };
    let labels = if pack.labels.is_empty() {
        String::new()
    } else {
        format!("  ({})", pack.labels.join(", "))
    };
    let time = pack.created.format("%Y-%m-%d %H:%M:%S");
    format!("{}  {time}  {model}  {} steps{labels}\n", pack.hash.short(), pack.steps)
}
