//! Who may ask. Other users of the machine and other sites in the browser can reach the port too.

use std::path::Path;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use evo_core::text::{digest, pattern};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::{Problem, Refusal};
use crate::engine::Engine;
use crate::engine::visits::token;

/// They hold counts, and no words or paths.
pub const OPEN_ROUTES: [&str; 2] = ["/status", "/health"];
const ADDRESS_LIMIT: usize = 8 << 10;

/// What follows a page's path, to open it for this project.
pub fn query(token: &str, project: &Path) -> String {
    let project = utf8_percent_encode(&project.to_string_lossy(), NON_ALPHANUMERIC).to_string();
    format!("?token={token}&project={}", project.replace("%2F", "/"))
}

#[derive(Deserialize)]
struct TokenQuery {
    token: String,
}

enum Admission {
    Granted,
    /// A code was redeemed, and the browser goes on to this address.
    Redirected(String),
}

fn admit(engine: &Engine, request: &Request) -> Result<Admission, Refusal> {
    let text = |name| {
        request
            .headers()
            .get_all(name)
            .iter()
            .map(|value| value.to_str().unwrap_or_default())
            .collect::<Vec<_>>()
    };
    let is_own = match text(header::HOST)[..] {
        [host] => {
            pattern!(r"\A(?:localhost|127\.0\.0\.1)(?::[0-9]+)?\z").is_match(host)
                && text(header::ORIGIN).iter().all(|origin| origin.strip_prefix("http://") == Some(host))
        }
        _ => false,
    };
    if !is_own {
        return Err(Refusal(
            StatusCode::FORBIDDEN,
            "only requests to localhost, and from its own pages, are served".into(),
        ));
    }
    if request.uri().path_and_query().is_some_and(|it| it.as_str().len() > ADDRESS_LIMIT) {
        return Err(Refusal(StatusCode::URI_TOO_LONG, "an address may have up to 8 KiB".into()));
    }
    if OPEN_ROUTES.contains(&request.uri().path()) {
        return Ok(Admission::Granted);
    }
    let in_header = text(header::AUTHORIZATION)
        .first()
        .and_then(|value| value.strip_prefix("Bearer "))
        .map(str::to_owned);
    let given = in_header
        .or_else(|| Query::<TokenQuery>::try_from_uri(request.uri()).ok().map(|query| query.0.token));
    let (token, key) = token(&engine.home)
        .and_then(|token| Ok((token, engine.visits.key(&engine.home)?)))
        .map_err(|_| {
            Refusal(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the token cannot be read; `skill-evo dashboard` says why".into(),
            )
        })?;
    if let Some(code) = given.as_ref().filter(|code| engine.visits.redeem(code)) {
        let query = request.uri().query().unwrap_or_default().replacen(code, &key, 1);
        return Ok(Admission::Redirected(format!("/?{query}")));
    }
    // Comparing hashes takes a time that says nothing of the token.
    match given.is_some_and(|given| [token, key].iter().any(|wanted| digest(&[&given]) == digest(&[wanted]))) {
        true => Ok(Admission::Granted),
        false => Err(Refusal(StatusCode::UNAUTHORIZED, "this needs your token: run `skill-evo dashboard`, or send the data folder's file `token` as `Authorization: Bearer …`".into())),
    }
}

pub async fn guard(State(engine): State<Arc<Engine>>, request: Request, next: Next) -> Response {
    let is_for_a_browser = is_from_a_browser(&request);
    let answer = match admit(&engine, &request) {
        Ok(Admission::Redirected(address)) => Ok(Redirect::to(&address).into_response()),
        Ok(Admission::Granted) => unless_refused(next.run(request).await).await,
        Err(refusal) => Err(refusal),
    };
    let mut response = answer.unwrap_or_else(|Refusal(code, reason)| match is_for_a_browser {
        true => super::dashboard::refusal_page(code, &reason),
        false => (code, Json(Problem { error: reason })).into_response(),
    });
    let always = [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    response.headers_mut().extend(always.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn is_from_a_browser(request: &Request) -> bool {
    let wants_a_page =
        request.headers().get(header::ACCEPT).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
    wants_a_page && !request.uri().path().starts_with("/api/")
}

/// Our refusals and the framework's own are plain text, or empty.
async fn unless_refused(response: Response) -> Result<Response, Refusal> {
    let (code, kind) = (response.status(), response.headers().get(header::CONTENT_TYPE));
    if code.as_u16() < 400 || kind.is_some_and(|it| !it.as_bytes().starts_with(b"text/plain")) {
        return Ok(response);
    }
    let reason = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    Err(Refusal(
        code,
        if reason.is_empty() { code.to_string() } else { String::from_utf8_lossy(&reason).into() },
    ))
}
