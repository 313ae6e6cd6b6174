//! The routes that say whether pages are still true, and what bears on an agent's work.

use std::time::Duration;

use ureq::http::Method;

use super::Remote;
use super::call::in_small_bodies;
use crate::client::error::Result;
use crate::model::api::{
    Brief, BriefRequest, Echo, EchoRequest, Echoes, Freshness, FreshnessRequest, Use,
};
use crate::model::{PagePath, together};

impl Remote {
    pub fn freshness(&self, pages: &[PagePath], patience: Duration) -> Result<Freshness> {
        const WORTH_TWO_CONNECTIONS: usize = 200;
        if pages.len() < WORTH_TWO_CONNECTIONS {
            return self.freshness_in_turn(pages, patience);
        }
        // The server then looks up one half while the other is sent and read.
        let (first, second) = pages.split_at(pages.len() / 2);
        let ask = |pages| self.freshness_in_turn(pages, patience);
        let (first, second) = together(|| ask(first), || ask(second));
        let mut all = first?;
        all.pages.append(&mut second?.pages);
        Ok(all)
    }

    fn freshness_in_turn(&self, pages: &[PagePath], patience: Duration) -> Result<Freshness> {
        let mut all = Freshness::default();
        for pages in in_small_bodies(pages, |page| page.len() + r#""","#.len()) {
            let request = FreshnessRequest { pages: pages.to_vec() };
            let call = self.call("freshness", Method::POST, "freshness").body(&request)?;
            all.pages.extend(call.within(patience).json::<Freshness>()?.pages);
        }
        Ok(all)
    }

    pub fn brief(&self, request: &BriefRequest, patience: Duration) -> Result<Brief> {
        let call = self.call("brief", Method::POST, "brief").body(request)?;
        call.within(patience).json()
    }

    pub fn report_use(&self, used: &Use, patience: Duration) -> Result<()> {
        self.call("report use", Method::POST, "use").body(used)?.within(patience).send().map(drop)
    }

    pub fn echoes(&self, request: &EchoRequest, patience: Duration) -> Result<Vec<Echo>> {
        let call = self.call("echoes", Method::POST, "echoes").body(request)?;
        Ok(call.within(patience).json::<Echoes>()?.echoes)
    }
}
