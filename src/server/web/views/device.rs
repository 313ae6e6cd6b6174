//! Approving a terminal's sign-in. Opening the link approves nothing.

use actix_web::{HttpRequest, HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use crate::server::error::Result;
use crate::server::http::body::Body;
use crate::server::http::extract::{Query, service};
use crate::server::http::origin::client_address;
use crate::server::service::{Caller, Device};
use crate::server::web::frame::{Frame, redirect, show, show_form};
use crate::server::web::{links, text};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Form {
    code: String,
    approves: bool,
}

#[derive(Template)]
#[template(path = "device.html")]
struct DevicePage {
    frame: Frame,
    email: String,
    /// As it was typed.
    code: String,
    device: Option<Device>,
    /// Whether the terminal asked from the address that this browser has.
    is_here: bool,
    problem: Option<String>,
}

#[derive(Template)]
#[template(path = "device_answered.html")]
struct AnsweredPage {
    frame: Frame,
    approved: bool,
}

#[get("/device")]
pub async fn ask(
    request: HttpRequest,
    caller: Caller,
    Query(form): Query<Form>,
) -> Result<HttpResponse> {
    let from = client_address(&request);
    let found = match form.code.trim() {
        "" => Ok(None),
        code => service(&request).answer_device(&caller, code, None, from).await.map(Some),
    };
    device_page(&request, &caller, form.code, found).await
}

#[post("/device")]
pub async fn answer(caller: Option<Caller>, mut body: Body) -> Result<HttpResponse> {
    let (Form { code, approves }, key) = body.single_form().await?;
    // The session may have ended while the page was open, and the code must not be lost with it.
    let Some(caller) = caller else { return Ok(redirect(&links::sign_in(&links::device(&code)))) };
    let (devices, from) = (service(&body.request).clone(), client_address(&body.request));
    let (form, person, typed) = (devices.sent_form(&caller, key), caller.clone(), code.clone());
    let act =
        async move { devices.answer_device(&person, &typed, Some(approves), from).await.map(drop) };
    match form.once(act).await {
        Ok(()) => Ok(redirect(&format!("/device/answered?approves={approves}"))),
        Err(error) => device_page(&body.request, &caller, code, Err(error)).await,
    }
}

#[get("/device/answered")]
pub async fn answered(frame: Frame, Query(form): Query<Form>) -> Result<HttpResponse> {
    show(move || AnsweredPage { frame, approved: form.approves }).await
}

async fn device_page(
    request: &HttpRequest,
    caller: &Caller,
    code: String,
    found: Result<Option<Device>>,
) -> Result<HttpResponse> {
    let (frame, email) = (Frame::of(request), caller.require_user()?.email.clone());
    let (device, error) = found.map_or_else(|error| (None, Some(error)), |device| (device, None));
    let is_here = device.as_ref().is_some_and(|device| device.address == client_address(request));
    show_form(error, move |problem| DevicePage { frame, email, code, device, is_here, problem })
        .await
}
