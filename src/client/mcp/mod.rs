//! The MCP server: the tools and resources of a checkout, over standard input and output.

mod forward;
mod resources;
mod session;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ResourceContents, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::session::Session;
use super::checkout::Project;
use super::error::{Error, Kind, Result};
use super::ops::declared;
use super::ops::read::reads::Reads;
use super::ops::read::uses;
use crate::client::ops::connect;
use crate::client::ops::setup::first_use;
use crate::model::api::VERSION;
use crate::tools::{Budget, Choice, Declared, Toolbox, blocks};

struct Handler {
    start: PathBuf,
    toolbox: Toolbox,
    /// Unless it is set, the budget goes by who the client is.
    max_tokens: Option<usize>,
    /// What the agent has read in each checkout that it has worked in, by its root.
    reads: Arc<Mutex<BTreeMap<PathBuf, Arc<Reads>>>>,
    started: SystemTime,
}

/// Serves until the agent closes standard input.
pub fn serve(start: PathBuf, choice: Choice, max_tokens: Option<usize>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Error::internal)?;
    runtime.block_on(async {
        let toolbox = Toolbox { choice, has_checkout: true, may_write: true };
        let handler = Handler {
            start,
            toolbox,
            max_tokens,
            reads: Arc::default(),
            started: SystemTime::now(),
        };
        let running = handler.serve(rmcp::transport::stdio()).await.map_err(|cause| {
            Error::usage(format!("no MCP client is speaking: {cause}"))
                .hint("agents start this command; see 'ctx mcp install'")
        })?;
        running.waiting().await.map(drop).map_err(Error::internal)
    })
}

impl Handler {
    /// Whether there is a checkout. It is looked for each time, since `ctx init` may run while the agent does.
    fn in_project(&self) -> bool {
        Project::find(&self.start).is_some()
    }

    /// Runs `work` in the agent's present checkout, on a thread of its own, since files and HTTP block.
    async fn run<T: Send + 'static>(
        &self,
        request: &RequestContext<RoleServer>,
        work: impl FnOnce(&Session) -> T + Send + 'static,
    ) -> Result<T> {
        let (start, reads, started) = (self.start.clone(), self.reads.clone(), self.started);
        let client = Declared::in_request(request);
        let work = move || {
            let (declared, project) =
                declared::of_tool_call(Project::require(&start)?, client, started);
            let project = first_use::open(&project.root, &|_| {})?;
            let mut all = reads.lock();
            let reads = all.entry(project.root.clone()).or_default().clone();
            all.values()
                .for_each(|it| it.writer.begin_call(declared.run.as_deref().unwrap_or_default()));
            let left = all.keys().filter(|root| **root != project.root).cloned().collect();
            drop(all);
            let session = Session { project, reads, declared, left, is_renewal_due: false.into() };
            let reply = work(&session);
            session.finish_call();
            // The reply does not wait for this, but the end of the program does.
            tokio::task::spawn_blocking(move || uses::report(&session.project).ok());
            Ok(reply)
        };
        tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
    }

    fn instructions(&self) -> String {
        let project = match Project::require(&self.start) {
            Ok(project) => project,
            Err(error) => {
                return format!(
                    "This server offers no tools here, since there is {error}. If your user wants the team's pages in this project, they can run 'ctx init' or 'ctx join KEY --server URL' at its top, and start you again."
                );
            }
        };
        let fault = connect::remote(&project).err().filter(|_| !project.folder().exists());
        let warning = fault.map(|fault| {
            format!(
                "The tools cannot reach the team's pages yet; tell your user: {}. ",
                fault.hint.unwrap_or(fault.message)
            )
        });
        let others = project.settings().map(|it| it.other_repos()).unwrap_or_default();
        blocks::inert(&warning.unwrap_or_default())
            + &self.toolbox.instructions()
            + &forward::instructions(&others)
    }

    fn budget(&self, request: &RequestContext<RoleServer>) -> Budget {
        let client = || request.client_info().map(|client| client.name).unwrap_or_default();
        self.max_tokens.map_or_else(|| Budget::of_client(&client()), Budget::of_tokens)
    }

    fn offered<T>(&self, all: Vec<T>) -> Vec<T> {
        if self.in_project() { all } else { Vec::new() }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut config = ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_resources().build(),
        );
        config.server_info = Implementation::new("contexo", VERSION);
        config.instructions = Some(self.instructions());
        config
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.offered(self.toolbox.list())))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (tool, budget) = (self.toolbox.find(&request.name)?, self.budget(&context));
        let arguments = request.arguments.unwrap_or_default();
        let reply = self.run(&context, move |session| session.call(tool, arguments, budget)).await;
        Ok(reply.unwrap_or_else(|error| tool.failure(error, budget)).into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(self.offered(resources::fixed())))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(self.offered(resources::templates())))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let (uri, budget) = (request.uri.clone(), self.budget(&context));
        let text = self.run(&context, move |session| resources::read(session, &uri, budget)).await;
        let text = text.flatten().map_err(|error| {
            let message = blocks::inert(&error.message);
            match error.kind {
                Kind::NotFound => ErrorData::resource_not_found(message, None),
                Kind::Usage => ErrorData::invalid_params(message, None),
                _ => ErrorData::internal_error(message, None),
            }
        })?;
        let contents = ResourceContents::text(budget.cut(text), request.uri)
            .with_mime_type(resources::MARKDOWN);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }
}
