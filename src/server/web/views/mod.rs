//! A file for each view: it asks the service, and fills a template.

mod arrange;
mod catalogue;
mod changes;
mod commit;
mod consent;
mod controls;
mod deleted;
mod device;
mod diff;
mod drift;
mod edit;
mod evolution;
mod join;
mod oidc;
mod open;
mod page;
mod picture;
mod protect;
mod review;
mod runs;
mod search;
mod sign_in;
mod team;
mod tokens;

use actix_web::web::ServiceConfig;

pub fn register(config: &mut ServiceConfig) {
    config
        .service((catalogue::repos, catalogue::pages, changes::changes, search::search))
        .service((page::page, evolution::evolution, diff::diff, catalogue::with_slash))
        .service((edit::edit, edit::new, edit::save, commit::commit, commit::undo))
        .service((arrange::ask, arrange::act, protect::ask, protect::act, deleted::deleted))
        .service((
            runs::list,
            runs::run,
            runs::content,
            runs::whole_text,
            runs::whole_step,
            drift::drift,
        ))
        .service((team::team, team::mint_invite, team::revoke_invite, team::change_member))
        .service(picture::picture)
        .service((review::review, review::dismiss))
        .service((device::ask, device::answer, device::answered, open::arrive, open::agree))
        .service((tokens::list, tokens::mint, tokens::revoke, tokens::disconnect))
        .service((consent::offer, consent::decide))
        .service((sign_in::page, sign_in::with_token, sign_in::to_demo, sign_in::sign_out))
        .service((oidc::start, oidc::finish, join::invitation, join::accept));
}
