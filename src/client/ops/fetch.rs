use super::incoming::ServerChanges;
use super::{Progress, bases};
use crate::client::checkout::Checkout;
use crate::client::error::{Error, Result};
use crate::client::remote::Remote;

/// What is new since the last pull; everything, if asked or if the server does not know that pull.
pub(super) fn fetch(
    checkout: &mut Checkout,
    remote: &Remote,
    full: bool,
    progress: Progress,
) -> Result<ServerChanges> {
    let since_last = (!full).then(|| remote.pull(checkout.state.last_pull, progress));
    let reply = match since_last {
        Some(reply) if reply.as_ref().err().and_then(Error::status) != Some(400) => reply?,
        _ => {
            bases::forget_lost_commits(checkout, remote)?;
            remote.pull(None, progress)?
        }
    };
    let mut incoming = ServerChanges::from(reply);
    checkout.state.newest = incoming.head;
    incoming.trace(checkout, remote)?;
    Ok(incoming)
}
