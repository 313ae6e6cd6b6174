//! The OpenAPI document. It is collected from the very calls that register the routes.

use std::sync::OnceLock;

use actix_web::{App, HttpRequest, HttpResponse, get};
use utoipa::OpenApi;
use utoipa::openapi::path::{Operation, Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{
    Content, ObjectBuilder, Ref, RefOr, Required, ResponseBuilder, SecurityRequirement, Type,
};
use utoipa_actix_web::AppExt;

use super::Routes;
use crate::model::api::{ErrorBody, Scope, Since};
use crate::model::diff::Detail;
use crate::server::http::gate;
use crate::server::http::router::Router;

const SCHEME: &str = "token";

/// The types that only a query string or an error uses are not found through the routes.
#[derive(OpenApi)]
#[openapi(components(schemas(ErrorBody, Scope, Detail, Since)))]
struct Frame;

fn document(others: Routes) -> utoipa::openapi::OpenApi {
    let app = App::new().into_utoipa_app().openapi(Frame::openapi()).configure(|config| {
        Router::Describing(config).configure(super::routes).configure(others);
    });
    let (_, mut document) = app.split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme(SCHEME, bearer);
    for (path, item) in &mut document.paths.paths {
        // It would only repeat its GET, under the same operation id.
        item.head = None;
        let methods =
            [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete];
        methods.into_iter().flatten().for_each(|operation| add_common_parts(path, operation));
    }
    document
}

/// This API, as OpenAPI 3.1.
#[utoipa::path(tag = "server", operation_id = "openapi", responses((status = 200, body = Object)))]
#[get("/openapi.json")]
pub async fn describe_api(request: HttpRequest) -> HttpResponse {
    static DOCUMENT: OnceLock<utoipa::openapi::OpenApi> = OnceLock::new();
    let others = request.app_data().expect("the API is registered with the other routes");
    HttpResponse::Ok().json(DOCUMENT.get_or_init(|| document(*others)))
}

fn add_common_parts(path: &str, operation: &mut Operation) {
    if gate::needs_token(path) {
        operation.security = Some(vec![SecurityRequirement::new(SCHEME, [""; 0])]);
    }
    let error = ResponseBuilder::new()
        .description("What went wrong, and a stable code for it")
        .content("application/json", Content::new(Some(Ref::from_schema_name("ErrorBody"))));
    operation.responses.responses.insert("default".into(), error.build().into());

    let names = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let mut parameters: Vec<_> = names.map(path_parameter).map(RefOr::T).collect();
    let declared = operation.parameters.take().into_iter().flatten();
    parameters.extend(declared.filter(|parameter| {
        !matches!(parameter, RefOr::T(Parameter { parameter_in: ParameterIn::Path, .. }))
    }));
    operation.parameters = Some(parameters);
}

fn path_parameter(name: &str) -> Parameter {
    let description = match name {
        "id" => "The repo's id",
        "path" => "A page's path, such as wiki/concepts/billing.md; its slashes need no escaping",
        "sha" => "A commit's sha, or its first digits",
        "pack" => "A pack's hash; to read one, also a prefix of that or a label",
        "object" => "The hash of one of the pack's texts",
        _ => "An id, as the list has it",
    };
    ParameterBuilder::new()
        .name(name)
        .parameter_in(ParameterIn::Path)
        .required(Required::True)
        .description(Some(description))
        .schema(Some(ObjectBuilder::new().schema_type(Type::String).min_length(Some(1))))
        .build()
}
