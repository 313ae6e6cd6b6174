use crate::{
    client::{
        cli::Ui,
        error::Result,
        runs::{store::Store, team},
    },
    model::{api::PackSummary, render::one_line},
};

/// The store's packs, newest first. It warns of any that it cannot read.
pub fn packs(limit: usize, ui: &Ui) -> Result<Vec<PackSummary>> {
    let (mut packs, errors) = Store::near(&ui.start)?.list()?;
    errors.iter().for_each(|error| ui.warn(error));
    packs.truncate(limit);
    Ok(packs)
}

/// The packs that the team has pushed, newest first.
pub fn team_packs(limit: usize, ui: &Ui) -> Result<Vec<PackSummary>> {
    ui.project()?.remote()?.server.require(team::CAPABILITY, "store packs")?;
    team::list(&Store::near(&ui.start)?, limit)
}

pub fn text(packs: &[PackSummary]) -> String {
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
