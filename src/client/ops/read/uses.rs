//! Telling the server of the briefings and reads that it did not see. Nobody waits for this.

use std::time::{Duration, Instant};

use crate::client::checkout::Project;
use crate::client::error::{Kind, Result};
use crate::client::ops::connect;
use crate::model::api::Use;
use crate::model::secret::mask;

const PATIENCE: Duration = Duration::from_secs(3);

pub fn report(project: &Project) -> Result<()> {
    if project.waiting_uses().is_empty() {
        return Ok(());
    }
    let (started, remote) = (Instant::now(), connect::remote(project)?);
    if project.outage(&remote.server.url).is_some_and(|outage| outage.is_paused()) {
        return Ok(());
    }
    // Senders must not pile up behind a server that is silent.
    let Some((_lock, files)) = project.take_uses().filter(|_| started.elapsed() < PATIENCE) else {
        return Ok(());
    };
    for file in files {
        if let Ok(Some(mut used)) = file.read_json::<Option<Use>>() {
            for place in &mut used.places {
                let state = project.state_about(&place.path)?;
                if let Ok(path) = state.path_on_server(&place.path).parse() {
                    place.path = path;
                }
                // It may be unpushed.
                place.heading = place.heading.as_deref().map(|heading| mask(heading).into());
            }
            // Any other refusal would only come again, as from 0.9.0, which has no such route.
            if let Err(error) = remote.report_use(&used, PATIENCE)
                && matches!(error.kind, Kind::Network | Kind::Auth)
            {
                return Err(error);
            }
        }
        file.remove()?;
    }
    Ok(())
}
