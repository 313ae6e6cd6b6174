use super::{Effect, Session, Tool};
use crate::client::{error::Result, mcp::blocks::inert, runs::DriftArgs};

impl Tool for DriftArgs {
    const NAME: &str = "ctx_drift";
    const ABOUT: &str = DriftArgs::ABOUT;
    const EFFECT: Effect = Effect::Reads;

    fn call(self, session: &Session) -> Result<String> {
        Ok(inert(&self.answer(&session.project)?))
    }
}
