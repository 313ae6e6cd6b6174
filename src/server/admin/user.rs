use anstream::{eprintln, print, println};
use anyhow::Result;

use super::find_user;
use crate::model::render::{ended_invites, one_line};
use crate::server::accounts::{Accounts, Directory, GrantInfo, NewUser, User, new_token};
use crate::server::data_root::DataRoot;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make an account; the last line printed is its token
    Add {
        email: String,
        /// The name on their commits [default: the address before its @]
        #[arg(long)]
        name: Option<String>,
        /// Let them reach every repo
        #[arg(long)]
        admin: bool,
    },
    /// List the accounts, with the repos of each
    List,
    /// Issue another token; the last line printed is the token
    Token {
        email: String,
        /// What the token is for
        #[arg(long, default_value = "issued by the operator")]
        label: String,
        /// Void all their other tokens, sessions and grants to OAuth clients
        #[arg(long)]
        replace: bool,
    },
    /// End all that an account has granted to OAuth clients
    Disconnect { email: String },
    /// Shut an account out; its commits and memberships stay
    Disable { email: String },
    /// Let a disabled account back in, with the tokens that it had
    Enable { email: String },
    /// Give an account to the next OpenID Connect sign-in with its address, and void its tokens
    Link {
        email: String,
        /// Keep its tokens: you know that the address's owner holds them
        #[arg(long)]
        keep_tokens: bool,
    },
}

pub async fn run(command: Command, root: &DataRoot) -> Result<()> {
    let accounts = Accounts::open(root).await?;
    let directory = accounts.directory().await?;
    match command {
        Command::Add { email, name, admin } => {
            let token = new_token();
            accounts
                .add_user(&NewUser::new(&email, &name.unwrap_or_default(), admin)?, &token)
                .await?;
            eprintln!("Added {email}. Their token, shown only now:");
            println!("{token}");
        }
        Command::List => print_table(&directory),
        Command::Token { email, label, replace } => {
            let user = find_user(&directory, &email)?;
            anyhow::ensure!(!user.disabled, "{email} is disabled; run `ctxd user enable` first");
            if replace {
                accounts.sign_out_everywhere(user).await?;
            }
            let minted = accounts.mint_token(user, &label).await?;
            eprintln!("A new token for {email}, shown only now:");
            println!("{}", minted.token);
        }
        Command::Disconnect { email } => {
            let user = find_user(&directory, &email)?;
            let grants = accounts.grants_of(user).await?;
            accounts.end_grants(&user.id, None).await?;
            for GrantInfo { client_name, client_host, repo_id, .. } in &grants {
                println!("Disconnected “{client_name}” at {client_host} from {repo_id}");
            }
            println!("{email} has no connected client");
        }
        Command::Disable { email } => {
            let (user, mut ended) = (find_user(&directory, &email)?, Vec::new());
            for (repo, _) in directory.repos() {
                ended.extend(accounts.invites_ending_with(repo, &user.id, None).await?);
            }
            accounts.set_disabled(user, true).await?;
            println!("Disabled {email}");
            print!("{}", ended_invites(&ended));
        }
        Command::Enable { email } => {
            accounts.set_disabled(find_user(&directory, &email)?, false).await?;
            println!("Enabled {email}");
        }
        Command::Link { email, keep_tokens } => {
            let user = find_user(&directory, &email)?;
            if !keep_tokens {
                accounts.sign_out_everywhere(user).await?;
            }
            accounts.allow_link(user).await?;
            println!("The next verified sign-in as {email} takes this account");
        }
    }
    accounts.close().await;
    Ok(())
}

fn print_table(directory: &Directory) {
    let mut users = Vec::from_iter(directory.users());
    users.sort_by_key(|user| user.email.to_lowercase());
    let row = |user: &User| {
        let status = match user {
            User { disabled: true, .. } => "disabled",
            User { is_admin: true, .. } => "admin",
            _ => "active",
        };
        let roles = user.roles().filter(|(repo, _)| directory.has_repo(repo));
        let mut repos: Vec<_> = roles.map(|(repo, role)| format!("{repo}:{role}")).collect();
        repos.sort();
        [one_line(&user.email), one_line(&user.name), status.into(), repos.join(" ")]
    };
    let mut rows = vec![["EMAIL", "NAME", "STATUS", "REPOS"].map(String::from)];
    rows.extend(users.into_iter().map(row));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let [first, second] = [0, 1].map(|column| width(column).unwrap_or(0));
    for [email, name, status, repos] in &rows {
        println!("{}", format!("{email:first$}  {name:second$}  {status:8}  {repos}").trim_end());
    }
}
