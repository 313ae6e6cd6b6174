//! The one shape of every error on the wire.

use actix_web::http::{StatusCode, header};
use actix_web::{HttpRequest, HttpResponse, ResponseError};

use crate::model::api::{Code, ErrorBody};
use crate::server::error::{Error, Result};

impl ResponseError for Error {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status_code());
        if self.code == Code::Unauthorized {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        if let Some(seconds) = self.retry_after {
            response.insert_header((header::RETRY_AFTER, seconds));
        }
        let (error, path) = (self.message.clone(), self.path.clone());
        response.json(ErrorBody { error, code: self.code, path })
    }
}

pub async fn unknown_route(request: HttpRequest) -> Result<HttpResponse> {
    Err(if request.resource_map().has_resource(request.path()) {
        Code::MethodNotAllowed.error(format!("this route does not take {}", request.method()))
    } else {
        Code::RouteNotFound.error("there is no such route")
    })
}
