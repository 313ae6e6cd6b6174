//! The one shape of every error on the wire.

use actix_web::{
    HttpRequest, HttpResponse, ResponseError,
    http::{StatusCode, header},
};

use crate::{
    model::api::{Code, ErrorBody},
    server::error::{Error, Kind, Result},
};

impl ResponseError for Error {
    fn status_code(&self) -> StatusCode {
        match self.kind {
            Kind::Invalid => StatusCode::BAD_REQUEST,
            Kind::Unauthenticated => StatusCode::UNAUTHORIZED,
            Kind::Forbidden => StatusCode::FORBIDDEN,
            Kind::NotFound => StatusCode::NOT_FOUND,
            Kind::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Kind::TimedOut => StatusCode::REQUEST_TIMEOUT,
            Kind::Conflict => StatusCode::CONFLICT,
            Kind::Gone => StatusCode::GONE,
            Kind::RateLimited { .. } => StatusCode::TOO_MANY_REQUESTS,
            Kind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Kind::Unavailable | Kind::IndexDamaged => StatusCode::SERVICE_UNAVAILABLE,
            Kind::RowsDamaged | Kind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        if self.kind == Kind::Unauthenticated {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        if let Kind::RateLimited { seconds } = self.kind {
            response.insert_header((header::RETRY_AFTER, seconds));
        }
        let (error, path) = (self.message.clone(), self.path.clone());
        response.json(ErrorBody { error, code: self.code, path })
    }
}

pub async fn unknown_route(request: HttpRequest) -> Result<HttpResponse> {
    Err(if request.resource_map().has_resource(request.path()) {
        Error::new(
            Kind::WrongMethod,
            Code::MethodNotAllowed,
            format!("this route does not take {}", request.method()),
        )
    } else {
        Error::not_found(Code::RouteNotFound, "there is no such route")
    })
}
